// Adds up the counters of a raw profile, with the one reader that its widths need.
#include <cstdio>
#include <profcore/instr/raw.hpp>

int main() {
  namespace instr = profcore::instr;
  auto file = profcore::file_stream::open("tests/fixtures/instr/cases/clang22-ir.profraw");
  std::uint64_t total = 0;
  const auto add = [&](const instr::record& each) { total += each.total_count(); };
  const auto scanned = file ? instr::scan_raw<std::uint64_t, instr::counter64>(*file, add) : file.error();
  if (!scanned) std::fprintf(stderr, "%s\n", scanned.error().text().c_str());
  return scanned && total != 0 ? 0 : 1;
}
