// This header alone reads, writes and scans its format.
#include <profcore/bolt/fdata.hpp>

int main() {
  namespace bolt = profcore::bolt;
  auto file = profcore::file_stream::open("tests/fixtures/bolt/machine-old.fdata");
  const auto loaded = file ? bolt::read_as_fdata(*file) : file.error();
  profcore::memory_sink out;
  if (!loaded || !bolt::write_as_fdata(*loaded, out)) return 1;
  std::size_t seen = 0;
  const auto scanned =
      bolt::scan_as_fdata(profcore::memory_stream(out.text()), [&](const bolt::record_view&) { ++seen; });
  return scanned && seen != 0 && seen == loaded->records.size() ? 0 : 1;
}
