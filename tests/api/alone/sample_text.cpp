// This header alone reads, writes and scans its format.
#include <profcore/sample/text.hpp>

int main() {
  namespace sample = profcore::sample;
  auto file = profcore::file_stream::open("tests/fixtures/sample/text/plain.proftext");
  const auto loaded = file ? sample::read_as_text(*file) : file.error();
  profcore::memory_sink out;
  if (!loaded || !sample::write_as_text(*loaded, out, {}, profcore::thread_executor(2))) return 1;
  std::size_t seen = 0;
  const auto scanned =
      sample::scan_as_text(profcore::memory_stream(out.text()), [&](const sample::function&) { ++seen; });
  return scanned && seen != 0 && seen == loaded->functions.size() ? 0 : 1;
}
