// The verbs of `profcore cov`, which are also those of `llvm-cov`.
#include <optional>

#include "cov_defaults.hpp"
#include "cov_report.hpp"
#include "tested_run.hpp"
#include "threads.hpp"
#include "verb.hpp"

namespace cli {
namespace {

using coverage::output_format;

constexpr flag cargo_flag = {flag::toggle, "cargo", "",
                             "set cargo up, although the command is another that starts it", true};

constexpr flag run_flags[] = {
    {flag::output, "keep", "DIR", "keep each test's profiles here, for `cov tests`"},
    cargo_flag,
};

constexpr flag cov_export_flags[] = {
    {flag::output, "output|o", "FILE", "where to write (default: standard output)"},
    {flag::choice, "format", "json|lcov|cobertura|text", "text is llvm-cov's word for json, the default"},
    {flag::toggle, "summary-only", "", "only the totals of each file"},
    {flag::toggle, "skip-functions", "", "leave out functions"},
    {flag::toggle, "skip-expansions", "", "leave out the uses of macros (json)"},
    {flag::toggle, "skip-branches", "", "leave out branches (lcov, Cobertura)"},
    allow_lost_data_flag,
    {flag::toggle, "unify-instantiations"},
};

constexpr flag cov_html_flags[] = {
    {flag::output, "output-dir|o|output", "DIR", "the directory to write"},
    {flag::text, "project-title", "TEXT"},
    {flag::number, "tab-size", "N"},
    {flag::toggle, "show-instantiations", "", "=false leaves out each instantiation's counts"},
    baseline_flag,
};

constexpr flag show_flags[] = {
    {flag::choice, "format", "text|html", "without -o, html is one page"},
    {flag::toggle, "show-line-counts-or-regions", "", "add the counts of regions within lines"},
    {flag::choice, "show-branches", "count|percent", "add each condition's arms"},
    {flag::toggle, "show-mcdc", "", "add MC/DC decisions"},
    {flag::toggle, "show-expansions", "", "add the macros that a line uses", true},
    {flag::text, "name", "TEXT", "only the functions whose names hold this"},
    {flag::toggle, "show-line-counts"},
    {flag::toggle, "show-regions"},
    {flag::toggle, "binary-counters"},
    // Our pages always have directories, and have neither a time nor fixed bands of colour.
    {flag::toggle, "show-directory-coverage"},
    {flag::toggle, "show-created-time"},
    {flag::text, "coverage-watermark", "HIGH,LOW"},
};

constexpr flag tests_flags[] = {
    {flag::text, "line", "FILE:LINE", "a line to ask about; may be repeated"},
    {flag::output, "output|o", "FILE", "where to write (default: standard output)"},
    cargo_flag,
};

/// As in llvm-cov, a function must meet one of the conditions on names, if there are any, and one of those on
/// figures.
std::function<bool(std::string_view, const coverage::summary&)> function_filter(const arguments& args) {
  std::vector<name_test> names;
  for (const std::string& part : args.all("name"))
    names.emplace_back([part](std::string_view name) { return name.find(part) != std::string_view::npos; });
  for (const std::string& pattern : args.all("name-regex")) names.push_back(name_matches(pattern));
  for (const std::string& list : args.all("name-allowlist")) {
    for (const std::string& entry : read_lines(list)) {
      if (!entry.starts_with("allowlist_fun:")) continue;
      std::string pattern;
      for (const char c : entry.substr(entry.find(':') + 1))
        pattern += c == '*' ? std::string(".*") : std::string(1, c);
      names.push_back(name_matches("^(" + pattern + ")$"));
    }
  }
  const auto has_bound = [&](const std::string& kind) {
    return args.given(kind + "-coverage-lt") || args.given(kind + "-coverage-gt");
  };
  const bool has_bounds = has_bound("region") || has_bound("line");
  const bool has_names = !names.empty() || args.given("name-allowlist");
  if (!has_names && !has_bounds) return {};
  return [&args, names, has_names, has_bounds](std::string_view name, const coverage::summary& figures) {
    const auto meets = [&](const std::string& kind, const coverage::figure& part) {
      return part.percent() < args.real(kind + "-coverage-lt", 0) ||
             part.percent() > args.real(kind + "-coverage-gt", 100);
    };
    return (!has_names ||
            std::any_of(names.begin(), names.end(), [&](const name_test& matches) { return matches(name); })) &&
           (!has_bounds || meets("region", figures.regions) || meets("line", figures.lines));
  };
}

void write_coverage(const arguments& args, std::vector<coverage_output> outputs) {
  const coverage_report report(args, std::move(outputs));
  coverage_job job(args);
  job.find_inputs(args);
  report.publish(report.measure(job), job.options.combine);
}

/// To standard output, unless there is a `directory`.
void write_coverage(const arguments& args, coverage::write_options options, const std::string& directory) {
  write_coverage(args, {{std::move(options), directory.empty() ? "-" : directory, !directory.empty()}});
}

void run_report(const arguments& args) { write_coverage(args, outputs_of_report(args)); }

void run_and_report(const arguments& given) {
  arguments args = given;
  std::vector<std::string> command = args.take_trailing_operands();
  if (command.empty()) fail("name the command that runs the tests after --, as in `cov run -- make test`");
  const coverage_report report(args, outputs_of_report(args));
  coverage_job job(args);
  const std::string keep = args.text("keep");
  tested_run run(args, std::move(command), {keep, !keep.empty(), report.needs_standard_output()});
  const auto publish = [&] {
    const coverage::results all = report.measure(job);
    run.close();
    report.publish(all, job.options.combine);
  };
  run.conclude([&] { job.find_inputs(args, run.operands); }, publish);
}

void run_cov_export(const arguments& args) {
  const std::string format = args.text("format");
  const coverage::write_options options = {
      .format = format == "lcov"        ? output_format::lcov
                : format == "cobertura" ? output_format::cobertura
                                        : output_format::llvm_json,
      .exports = {args.enabled("summary-only"), args.enabled("skip-functions"), args.enabled("skip-expansions"),
                  args.enabled("skip-branches"), args.enabled("unify-instantiations", true)}};
  write_coverage(args, {{options, args.text("output", "-")}});
}

void run_cov_show(const arguments& args) {
  const bool has_both = args.enabled("show-line-counts-or-regions"), has_regions = args.enabled("show-regions");
  const std::string branches = args.text("show-branches");
  const bool is_page = args.text("format") == "html";
  if (args.given("baseline") && !is_page) fail("--baseline is shown by pages and by `report`");
  if (is_page && function_filter(args)) fail("pages show whole files; choose functions with --format=text");
  write_coverage(args,
                 {.format = is_page ? output_format::html : output_format::source,
                  .source = {.line_counts = has_both || !has_regions || args.given("show-line-counts"),
                             .region_counts = has_both || has_regions,
                             .expansions = args.enabled("show-expansions"),
                             .branches = branches.empty()      ? coverage::branch_style::none
                                         : branches == "count" ? coverage::branch_style::count
                                                               : coverage::branch_style::percent,
                             .mcdc = args.enabled("show-mcdc"),
                             .binary_counts = args.enabled("binary-counters"),
                             .keep_function = function_filter(args)}},
                 args.text("output-dir"));
}

void run_cov_html(const arguments& args) {
  const std::string directory = args.text("output-dir");
  if (directory.empty()) fail("name the directory to write with -o, or pass -o - for one page");
  write_coverage(args, {.format = output_format::html}, directory == "-" ? "" : directory);
}

void run_tests(const arguments& given) {
  arguments args = given;
  std::vector<std::string> command = args.take_trailing_operands();
  std::vector<coverage::source_line> lines;
  for (const std::string& value : args.all("line")) {
    const std::size_t colon = value.rfind(':');
    if (colon == std::string::npos) fail("--line takes FILE:LINE, not '" + value + "'");
    const std::uint64_t number = to_number(value.substr(colon + 1), "the LINE of --line");
    lines.push_back(
        {value.substr(0, colon), static_cast<std::uint32_t>(std::min<std::uint64_t>(number, UINT32_MAX))});
  }
  if (lines.empty() && !args.given("patch") && !args.given("since"))
    fail("say which lines with --line=FILE:LINE, --since=REF or --patch=FILE");
  coverage_job job(args);
  std::optional<tested_run> run;
  const auto answer = [&] {
    const std::vector<std::string> paths =
        job.conclude(coverage::profiles_reaching(job.inputs, lines, job.options, threads(args)));
    const std::vector<std::string> names = check(coverage::tests_of(paths, job.account()));
    if (run) run->close();
    clear_progress();
    printer out(args.text("output", "-"));
    for (const std::string& name : names) out << profcore::printable(name) << "\n";
    out.commit();
  };
  if (command.empty()) {
    job.find_inputs(args);
    return answer();
  }
  run.emplace(args, std::move(command), run_wishes{.names_tests = true, .needs_standard_output = true});
  run->conclude([&] { job.find_inputs(args, run->operands); }, answer);
}

}  // namespace

std::vector<verb> coverage_verbs() {
  constexpr std::string_view operands = "BINARY|PROFILE|NOTES|DATA|TRACEFILE... [SOURCE...]";
  std::vector<verb> verbs = {{"run",
                              "[BUILD...] [SOURCE...] -- COMMAND...",
                              "Run the tests, and report what they covered.",
                              "profcore cov run build --html=coverage -- ctest --test-dir build -j8",
                              {run_flags, report_flags, gate_flags, coverage_input_flags, llvm_flags},
                              run_and_report,
                              true},
                             {"report",
                              operands,
                              "Print each file's coverage. An operand may be a directory.",
                              "profcore cov report build/tests profiles/ --fail-under=lines=80",
                              {report_flags, gate_flags, coverage_input_flags, llvm_flags},
                              run_report,
                              true},
                             {"show",
                              operands,
                              "Print the sources with their counts.",
                              "profcore cov show build/tests profiles/ src/parser.cpp",
                              {show_flags, cov_html_flags, gate_flags, coverage_input_flags, llvm_flags},
                              run_cov_show,
                              true},
                             {"export",
                              operands,
                              "Write JSON, lcov or Cobertura for other programs.",
                              "profcore cov export --format=lcov build/tests profiles/ -o lcov.info",
                              {cov_export_flags, gate_flags, coverage_input_flags, llvm_flags},
                              run_cov_export,
                              true},
                             {"html",
                              operands,
                              "Write a report to read in a browser.",
                              "profcore cov html build/tests profiles/ -o coverage",
                              {cov_html_flags, gate_flags, coverage_input_flags, llvm_flags},
                              run_cov_html,
                              true},
                             {"tests",
                              operands,
                              "Name the tests that reached a line or a patch. With -- COMMAND, run them first.",
                              "profcore cov tests build --line=src/parser.cpp:120 -- ctest --test-dir build",
                              {tests_flags, coverage_input_flags},
                              run_tests,
                              true}};
  for (verb& each : verbs) each.complete = add_project_defaults;
  if (!is_own_name()) verbs.erase(verbs.begin());
  verbs.insert(verbs.end(), {gcov_verb(), bazel_verb()});
  return verbs;
}

}  // namespace cli
