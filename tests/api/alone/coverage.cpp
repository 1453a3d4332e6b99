// This header alone declares and defines all that its part needs.
#include <profcore/coverage.hpp>

int main() {
  const std::string operands[] = {"tests/fixtures/instr/runs/fe.profraw"};
  const auto found = profcore::coverage::find_inputs(operands);
  const auto results = found ? profcore::coverage::load(*found) : found.error();
  profcore::memory_sink out;
  // Without a binary there is nothing to report.
  return results && profcore::coverage::write(*results, out) ? 1 : 0;
}
