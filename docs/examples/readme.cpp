#include <cstdio>
#include <profcore/profcore.hpp>

int main() {
  const profcore::merge_input runs[] = {{"tests/fixtures/instr/cases/clang22-ir.profraw"},
                                        {"tests/fixtures/instr/cases/clang22-ir-run2.profraw"}};
  const auto merged = profcore::instr::merge(runs);
  const auto saved = merged ? profcore::instr::save(*merged, "merged.profdata") : merged.error();
  if (!saved) std::fprintf(stderr, "%s\n", saved.error().text().c_str());
  return saved ? 0 : 1;
}
