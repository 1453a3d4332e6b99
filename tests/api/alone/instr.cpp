// This header alone declares all that its part needs.
#include <profcore/instr.hpp>

int main() {
  const profcore::merge_input inputs[] = {{"tests/fixtures/instr/runs/fe.profraw"}};
  const auto sum = profcore::instr::merge(inputs);
  profcore::memory_sink out;
  return sum && profcore::instr::write(*sum, out) && !out.text().empty() ? 0 : 1;
}
