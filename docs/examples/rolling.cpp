// Adds the profiles in runs/ to a total, and deletes them.
#include <cstdio>
#include <filesystem>
#include <profcore/instr.hpp>

int main() {
  std::filesystem::copy("tests/fixtures/instr/runs", "runs");
  const std::string path = "total.profdata";
  profcore::rolling_merge total(path, [](auto inputs, const auto& options, const std::string& output) {
    namespace instr = profcore::instr;
    const auto kept =
        inputs[0].is_total ? instr::options_of(inputs[0].path, options) : instr::stored_options{{options}};
    return kept ? instr::merge_and_save(inputs, output, kept->merging, kept->writing) : kept.error();
  });
  const profcore::merge_input sources[] = {{"runs"}};
  const auto report = total.consume(sources, profcore::consume_pass::last);
  if (!report) std::fprintf(stderr, "%s\n", report.error().text().c_str());
  return report && report->count(profcore::input_fate::merged) == 2 && std::filesystem::is_empty("runs") ? 0 : 1;
}
