// Merges two runs with weights, then reads a profile record by record.
#include <cstdio>
#include <profcore/bolt.hpp>

namespace bolt = profcore::bolt;

int report(const profcore::diagnostic& error) {
  std::fprintf(stderr, "%s\n", error.text().c_str());
  return 1;
}

int main() {
  const char* const path = "tests/fixtures/bolt/machine-old.yaml";
  const profcore::merge_input runs[] = {{path}, {path, 3}};
  const auto merged = bolt::merge(runs, {}, profcore::thread_executor());
  if (!merged) return report(merged.error());

  const bolt::summary totals = bolt::summarize(*merged);
  std::printf("%s is the heaviest\n", totals.functions.at(0).name.c_str());

  profcore::memory_sink out;
  const auto written = bolt::write(*merged, out);
  if (!written) return report(written.error());

  auto file = profcore::file_stream::open("tests/fixtures/bolt/machine-old.fdata");
  if (!file) return report(file.error());
  unsigned long long calls = 0;
  const auto scanned = bolt::scan(*file, [&](const bolt::record_view& branch) {
    if (branch.to.symbol == "emit/1" && branch.to.offset == 0) calls += branch.count;
  });
  if (!scanned) return report(scanned.error());
  std::printf("emit was called %llu times\n", calls);
}
