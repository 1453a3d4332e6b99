// This header alone declares all that its part needs.
#include <profcore/bolt.hpp>

int main() {
  const profcore::merge_input inputs[] = {{"tests/fixtures/bolt/shelf-old.yaml"}};
  const auto sum = profcore::bolt::merge(inputs);
  profcore::memory_sink out;
  return sum && profcore::bolt::write(*sum, out) && !out.text().empty() ? 0 : 1;
}
