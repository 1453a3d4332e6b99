// This header alone declares all that its part needs.
#include <profcore/trace.hpp>

int main() {
  auto code = profcore::trace::elf_symbolizer::open("tests/fixtures/trace/spin");
  if (!code) return 1;
  profcore::trace::aggregator sum(*code);
  if (!sum.add_file("tests/fixtures/trace/spin-lbr.script")) return 1;
  const auto counts = sum.finish();
  const auto samples = counts ? profcore::trace::generate(*counts, *code) : counts.error();
  profcore::memory_sink out;
  return samples && profcore::sample::write(*samples, out) && !out.text().empty() ? 0 : 1;
}
