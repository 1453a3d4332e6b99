// This header alone declares all that its part needs.
#include <profcore/stale.hpp>

int main() {
  const auto old_profile = profcore::bolt::load("tests/fixtures/bolt/machine-old.yaml");
  const auto description = profcore::bolt::load("tests/fixtures/bolt/machine-description.yaml");
  return old_profile && description && profcore::stale::retarget(*old_profile, *description) ? 0 : 1;
}
