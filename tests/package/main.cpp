// usage: consumer OUTPUT INPUT...    Merges instrumentation profiles, and prints the library's version.
#if defined(SINGLE_HEADER)
#include "profcore.hpp"
#else
#include <profcore/instr.hpp>
#endif

#include <cstdio>

int main(int argc, char** argv) {
  std::vector<profcore::merge_input> inputs;
  for (int i = 2; i < argc; ++i) inputs.push_back({argv[i]});
  const auto merged = profcore::instr::merge(inputs, {}, profcore::thread_executor(2));
  const auto saved = merged ? profcore::instr::save(*merged, argv[1]) : merged.error();
  std::puts(saved ? PROFCORE_VERSION_STRING : saved.error().text().c_str());
  return saved ? 0 : 1;
}
