// This header alone reads, writes and scans its format.
#include <profcore/sample/gcov.hpp>

int main() {
  namespace sample = profcore::sample;
  auto file = profcore::file_stream::open("tests/fixtures/sample/gcov/v2.gcov");
  const auto loaded = file ? sample::read_as_gcov(*file) : file.error();
  profcore::memory_sink out;
  if (!loaded || !sample::write_as_gcov(*loaded, out)) return 1;
  std::size_t seen = 0;
  const auto scanned =
      sample::scan_as_gcov(profcore::memory_stream(out.text()), [&](const sample::function&) { ++seen; });
  return scanned && seen != 0 && seen == loaded->functions.size() ? 0 : 1;
}
