// This header alone declares all that its part needs.
#include <profcore/view.hpp>

int main() {
  const auto viewed = profcore::view::load("tests/fixtures/sample/text/plain.proftext");
  profcore::memory_sink out;
  return viewed && !top(*viewed).rows.empty() && profcore::view::write(*viewed, out) ? 0 : 1;
}
