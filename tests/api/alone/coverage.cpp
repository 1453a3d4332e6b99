// This header alone declares all that its part needs.
#include <profcore/coverage.hpp>

int main() {
  const std::string operands[] = {"tests/fixtures/coverage/containers/pe.exe",
                                  "tests/fixtures/coverage/containers/macros.profdata"};
  const auto found = profcore::coverage::find_inputs(operands);
  const auto results = found ? profcore::coverage::load(*found) : found.error();
  return results && profcore::coverage::write(*results, profcore::memory_sink()) ? 0 : 1;
}
