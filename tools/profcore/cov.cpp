// The verbs of `profcore cov`, which are also those of `llvm-cov`.
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <unordered_map>

#include "cov_inputs.hpp"
#include "programs.hpp"
#include "threads.hpp"
#include "verb.hpp"

namespace cli {
namespace {

using coverage::output_format;

constexpr flag gate_flags[] = {
    {flag::text, "fail-under", "METRIC=N", "fail below N% of lines, functions, regions, branches or mcdc"},
    {flag::text, "fail-under-file", "METRIC=N", "the same for each file"},
};

constexpr flag baseline_flag = {flag::input, "baseline", "FILE",
                                "show gains and losses against an earlier lcov export"};

/// llvm-cov takes these with every verb.
constexpr flag llvm_flags[] = {
    {flag::toggle, "use-color"},
    {flag::text, "Xdemangler", "WORD"},
    {flag::toggle, "no-demangle"},
    {flag::toggle, "summary-only"},
    {flag::toggle, "show-region-summary"},
    {flag::toggle, "show-branch-summary"},
    {flag::toggle, "show-instantiation-summary"},
    {flag::toggle, "show-mcdc-summary"},
    {flag::text, "name", "TEXT"},
    {flag::text, "name-regex", "REGEX"},
    {flag::input, "name-allowlist", "FILE"},
    {flag::real, "region-coverage-lt", "N"},
    {flag::real, "region-coverage-gt", "N"},
    {flag::real, "line-coverage-lt", "N"},
    {flag::real, "line-coverage-gt", "N"},
};

constexpr flag report_flags[] = {
    {flag::output, "output|o", "FILE", "where to write (default: standard output)"},
    {flag::choice, "format", "text|markdown", "Markdown suits a pull request"},
    {flag::toggle, "json", "", "every figure, missed line, failure and change"},
    {flag::toggle, "missed", "", "list the lines that never ran, as FILE:LINE"},
    {flag::toggle, "show-functions", "", "a row for each function"},
    {flag::toggle, "show-mcdc-summary", "", "add columns for MC/DC"},
    baseline_flag,
};

constexpr flag cov_export_flags[] = {
    {flag::output, "output|o", "FILE", "where to write (default: standard output)"},
    {flag::choice, "format", "json|lcov|cobertura|text", "text is llvm-cov's word for json, the default"},
    {flag::toggle, "summary-only", "", "only the totals of each file"},
    {flag::toggle, "skip-functions", "", "leave out functions"},
    {flag::toggle, "skip-expansions", "", "leave out the uses of macros (json)"},
    {flag::toggle, "skip-branches", "", "leave out branches (lcov, Cobertura)"},
    {flag::text, "source-root", "DIR", "what Cobertura's paths are relative to (default: .)"},
    {flag::toggle, "allow-loss", "", "succeed although data files are stale, damaged or without notes", true},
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
};

/// Sends every name through the program, a line each.
std::function<std::string(std::string_view)> outside_demangler(const std::vector<std::string>& words,
                                                               const coverage::results& all) {
  const scratch_directory scratch;
  const std::vector<std::string_view> names = all.function_names();
  printer list(scratch / "in");
  for (const std::string_view name : names) list << name << "\n";
  list.commit();
  const ending end = run_program(words, scratch / "out", scratch / "in");
  if (end.start_error != 0) fail("cannot run the demangler " + words[0] + ": " + std::strerror(end.start_error));
  std::vector<std::string> lines = read_lines(scratch / "out");
  if (end.status != 0 || end.signal != 0 || lines.size() != names.size())
    fail("the demangler " + words[0] + " failed, or did not write one line for each name");
  std::unordered_map<std::string_view, std::string> readable;
  for (std::size_t i = 0; i < names.size(); ++i) readable[names[i]] = std::move(lines[i]);
  return [readable = std::move(readable)](std::string_view name) {
    const auto found = readable.find(name);
    return found != readable.end() ? found->second : std::string();
  };
}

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

bool wants_colors(const arguments& args, const std::string& output) {
  const char* const terminal = std::getenv("TERM");
  const bool can = output == "-" && isatty(1) != 0 && std::getenv("NO_COLOR") == nullptr && terminal != nullptr &&
                   std::strcmp(terminal, "dumb") != 0;
  return args.enabled("use-color", can);
}

/// An export has no account, so whoever reads it could not tell that some units are missing.
void refuse_lost_data(const coverage::account& inputs) {
  using fate = coverage::profile_fate;
  for (const coverage::profile_report& each : inputs.profiles) {
    if (each.fate != fate::stale && each.fate != fate::damaged && each.fate != fate::no_notes) continue;
    fail({profcore::errc::data_loss,
          each.cause + "; the export lacks its counts, which --allow-loss accepts",
          {},
          each.path});
  }
}

/// Measures, writes to the file `output` or into `directory`, and then applies the thresholds.
void write_coverage(const arguments& args, coverage::write_options options, const std::string& output,
                    const std::string& directory = {}) {
  std::vector<coverage::threshold> thresholds;
  for (const flag& gate : gate_flags) {
    for (const std::string& value : args.all(gate.names)) {
      for (const std::string_view each : split(value, ','))
        thresholds.push_back(check(coverage::parse_threshold(each, gate.names == "fail-under-file")));
    }
  }
  coverage_job job(args);
  job.options.keep_mismatched = !thresholds.empty();
  job.options.needs_names = options.format != output_format::table && options.format != output_format::markdown &&
                            options.format != output_format::missed && !options.exports.summary_only;
  const coverage::baseline before =
      args.given("baseline") ? check(coverage::load_baseline(args.text("baseline"))) : coverage::baseline{};
  const coverage::results all = job.conclude(coverage::load(job.inputs, job.options, threads(args)));
  const std::vector<coverage::shortfall> shortfalls = coverage::check(all, thresholds, warn, threads(args));
  coverage::comparison changes;
  if (args.given("baseline")) options.changes = &(changes = check(coverage::compare(all, before, warn)));
  options.shortfalls = shortfalls;
  options.on_warning = warn;
  options.title = args.text("project-title");
  options.tab_size = static_cast<unsigned>(std::min<std::uint64_t>(args.number("tab-size", options.tab_size), 100));
  options.columns = {args.enabled("show-region-summary", true), args.enabled("show-instantiation-summary"),
                     args.enabled("show-branch-summary", true), args.enabled("show-mcdc-summary"),
                     args.enabled("missed")};
  for (const coverage::threshold& each : thresholds) options.columns.mcdc |= each.metric == coverage::metric::mcdc;
  options.source.instantiations = args.enabled("show-instantiations", true);
  options.colors = directory.empty() && wants_colors(args, output);
  const bool is_page = options.format == output_format::html;
  const bool shows_names =
      is_page || options.format == output_format::source || options.format == output_format::function_table;
  if (shows_names && args.given("Xdemangler")) {
    options.demangle = outside_demangler(args.all("Xdemangler"), all);
  } else if (!args.enabled("no-demangle", !is_page && job.options.combine == coverage::combine_mode::llvm)) {
    options.demangle = coverage::demangle_function;
  }
  clear_progress();
  if (!directory.empty()) {
    check(is_page ? coverage::save_html(all, directory, options, threads(args))
                  : coverage::save_sources(all, directory, options, threads(args)));
  } else if (options.colors && output == "-" &&
             (options.format == output_format::table || (shows_names && !is_page))) {
    check(coverage::write(all, profcore::pipe_sink(), options, threads(args)));
  } else {
    check(coverage::save(all, output, options, threads(args)));
  }
  const bool is_export = options.format == output_format::lcov || options.format == output_format::cobertura ||
                         options.format == output_format::llvm_json;
  if (shortfalls.empty() && is_export && !args.enabled("allow-loss")) refuse_lost_data(all.account());
  if (shortfalls.empty()) return;
  for (std::size_t i = 0; i + 1 < shortfalls.size(); ++i)
    print_error({profcore::errc::invalid_argument, to_string(shortfalls[i])});
  fail(to_string(shortfalls.back()));
}

void run_report(const arguments& args) {
  const output_format format = args.enabled("json")                ? output_format::report_json
                               : args.text("format") == "markdown" ? output_format::markdown
                               : args.enabled("missed")            ? output_format::missed
                               : args.enabled("show-functions")    ? output_format::function_table
                                                                   : output_format::table;
  if (args.given("baseline") && (format == output_format::missed || format == output_format::function_table))
    fail("--baseline is shown with the table of files, Markdown or JSON");
  write_coverage(args, {.format = format}, args.text("output", "-"));
}

void run_cov_export(const arguments& args) {
  const std::string format = args.text("format");
  write_coverage(
      args,
      {.format = format == "lcov"        ? output_format::lcov
                 : format == "cobertura" ? output_format::cobertura
                                         : output_format::llvm_json,
       .exports = {args.enabled("summary-only"), args.enabled("skip-functions"), args.enabled("skip-expansions"),
                   args.enabled("skip-branches"), args.enabled("unify-instantiations", true)},
       .source_root = args.text("source-root")},
      args.text("output", "-"));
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
                 "-", args.text("output-dir"));
}

void run_cov_html(const arguments& args) {
  const std::string directory = args.text("output-dir");
  if (directory.empty()) fail("name the directory to write with -o, or pass -o - for one page");
  write_coverage(args, {.format = output_format::html}, "-", directory == "-" ? "" : directory);
}

void run_tests(const arguments& args) {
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
  const std::vector<std::string> paths =
      job.conclude(coverage::profiles_reaching(job.inputs, lines, job.options, threads(args)));
  clear_progress();
  printer out(args.text("output", "-"));
  for (const std::string& path : paths) out << profcore::printable(path) << "\n";
  out.commit();
}

}  // namespace

std::vector<verb> coverage_verbs() {
  constexpr std::string_view operands = "BINARY|PROFILE|NOTES|DATA|TRACEFILE... [SOURCE...]";
  return {{"report",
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
           "Name the profiles that reached a line, or any line of a patch.",
           "profcore cov tests build/tests profiles/ --line=src/parser.cpp:120",
           {tests_flags, coverage_input_flags},
           run_tests,
           true},
          gcov_verb(),
          bazel_verb()};
}

}  // namespace cli
