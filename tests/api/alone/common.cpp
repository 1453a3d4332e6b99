// This header alone declares all that its part needs.
#include <profcore/common.hpp>

int main() {
  auto file = profcore::file_stream::open("tests/fixtures/bolt/shelf-old.yaml");
  if (!file) return 1;
  const auto format = profcore::detect_format(*file);
  return format && family_of(*format) == profcore::profile_family::bolt ? 0 : 1;
}
