// The libFuzzer entry point. FUZZ_TARGET picks the target; without it, the targets are listed.
#include <cstdint>

#include "support/fuzz.hpp"

namespace {
void (*chosen)(std::string_view) = nullptr;
}

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* wanted = std::getenv("FUZZ_TARGET");
  for (const support::fuzz_target& target : support::fuzz_targets()) {
    if (wanted == nullptr) std::printf("%s %s %s\n", target.name, target.seed_directory, target.seed_suffix);
    if (wanted != nullptr && std::string_view(wanted) == target.name) chosen = target.run;
  }
  if (chosen == nullptr) std::exit(wanted == nullptr ? 0 : 1);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen({reinterpret_cast<const char*>(data), size});
  return 0;
}
