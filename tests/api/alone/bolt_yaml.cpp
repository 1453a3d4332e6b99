// This header alone reads, writes and scans its format.
#include <profcore/bolt/yaml.hpp>

int main() {
  namespace bolt = profcore::bolt;
  auto file = profcore::file_stream::open("tests/fixtures/bolt/shelf-old.yaml");
  const auto loaded = file ? bolt::read_as_yaml(*file) : file.error();
  profcore::memory_sink out;
  if (!loaded || !bolt::write_as_yaml(*loaded, out)) return 1;
  std::size_t seen = 0;
  const auto scanned =
      bolt::scan_as_yaml(profcore::memory_stream(out.text()), [&](const bolt::function&) { ++seen; });
  return scanned && seen != 0 && seen == loaded->functions.size() ? 0 : 1;
}
