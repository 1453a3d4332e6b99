// This header alone reads, writes and scans its format.
#include <profcore/sample/binary.hpp>

int main() {
  namespace sample = profcore::sample;
  auto file = profcore::file_stream::open("tests/fixtures/sample/binary/cs-probe.ext-zlib.prof");
  const auto loaded = file ? sample::read_as_binary(*file) : file.error();
  profcore::memory_sink out;
  if (!loaded || !sample::write_as_binary(*loaded, out)) return 1;
  std::size_t seen = 0;
  const auto scanned =
      sample::scan_as_binary(profcore::memory_stream(out.text()), [&](const sample::function&) { ++seen; });
  return scanned && seen != 0 && seen == loaded->functions.size() ? 0 : 1;
}
