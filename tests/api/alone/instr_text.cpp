// This header alone reads, writes and scans its format.
#include <profcore/instr/text.hpp>

int main() {
  namespace instr = profcore::instr;
  auto file = profcore::file_stream::open("tests/fixtures/instr/cases/clang22-ir.proftext");
  const auto loaded = file ? instr::read_as_text(*file) : file.error();
  profcore::memory_sink out;
  if (!loaded || !instr::write_as_text(*loaded, out)) return 1;
  std::size_t seen = 0;
  const auto scanned =
      instr::scan_as_text(profcore::memory_stream(out.text()), [&](const instr::record&) { ++seen; });
  return scanned && seen != 0 && seen == loaded->records().size() ? 0 : 1;
}
