// Adds the profiles in runs/ to a total, and deletes them.
#include <cstdio>
#include <filesystem>
#include <profcore/instr.hpp>

int main() {
  std::filesystem::copy("tests/fixtures/instr/runs", "runs");
  const std::string path = "total.profdata";
  profcore::rolling_merge total(path, [](auto inputs, const auto& options, const std::string& output) {
    const auto sum = profcore::instr::merge(inputs, {options});
    return sum ? profcore::instr::save(*sum, output) : sum.error();
  });
  const profcore::merge_input sources[] = {{"runs"}};
  const auto report = total.consume(sources);
  if (!report) std::fprintf(stderr, "%s\n", report.error().text().c_str());
  return report && report->count(profcore::input_fate::merged) == 2 && std::filesystem::is_empty("runs") ? 0 : 1;
}
