// This header alone declares all that its part needs.
#include <profcore/sample.hpp>

int main() {
  const profcore::merge_input inputs[] = {{"tests/fixtures/sample/text/plain.proftext"}};
  const auto sum = profcore::sample::merge(inputs);
  profcore::memory_sink out;
  return sum && profcore::sample::write(*sum, out) && !out.text().empty() ? 0 : 1;
}
