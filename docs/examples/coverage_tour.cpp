// The example of docs/coverage.md.
#include <iostream>
#include <profcore/coverage.hpp>

namespace coverage = profcore::coverage;

namespace {

profcore::result<void> report(const std::vector<std::string>& operands) {
  const auto inputs = coverage::find_inputs(operands);
  if (!inputs) return inputs.error();
  const auto results = coverage::load(*inputs);
  if (!results) return results.error();
  const auto scanned = scan(*results, [](const coverage::file& file) {
    for (const coverage::line_range& lines : missed_lines(file))
      std::cout << file.path << ':' << lines.first << " never ran\n";
  });
  return scanned ? save(*results, "lcov.info", {.format = coverage::output_format::lcov}) : scanned;
}

}  // namespace

int main() {
  const auto done =
      report({"tests/fixtures/coverage/containers/pe.exe", "tests/fixtures/coverage/containers/macros.profdata"});
  if (!done) std::cerr << done.error().text() << '\n';
  return done ? 0 : 1;
}
