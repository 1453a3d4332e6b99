// From the results of any `cov` verb to its outputs and its exit status.
#include "cov_report.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <unordered_map>

#include "programs.hpp"
#include "threads.hpp"

namespace cli {
namespace {

using coverage::output_format;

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

bool is_export(const coverage_output& each) {
  const output_format format = each.options.format;
  return format == output_format::lcov || format == output_format::cobertura ||
         format == output_format::llvm_json || format == output_format::sonarqube;
}

bool is_table(output_format format) { return format == output_format::table || format == output_format::overview; }

output_format format_of_report(const arguments& args) {
  const std::string format = args.text("format");
  if (args.enabled("json")) return output_format::report_json;
  if (format == "markdown") return output_format::markdown;
  if (args.enabled("missed")) return output_format::missed;
  if (args.enabled("show-functions")) return output_format::function_table;
  return format == "wide" || !is_own_name() ? output_format::table : output_format::overview;
}

}  // namespace

std::vector<coverage_output> outputs_of_report(const arguments& args) {
  // Pages come first, since their directory must be empty, and may then take the others.
  constexpr std::pair<std::string_view, output_format> others[] = {
      {"html", output_format::html},           {"lcov", output_format::lcov},
      {"cobertura", output_format::cobertura}, {"sonarqube", output_format::sonarqube},
      {"markdown", output_format::markdown},   {"annotations", output_format::annotations}};
  const output_format main_format = format_of_report(args);
  std::vector<coverage_output> outputs = {{{.format = main_format}, args.text("output", "-")}};
  bool is_displaced = false;
  for (const auto& [name, format] : others) {
    const std::string path = args.text(name);
    if (path.empty()) continue;
    outputs.push_back({{.format = format}, path, format == output_format::html && path != "-"});
    // GitHub picks annotations out of a log, so they can follow a table.
    if (path != "-" || outputs[0].path != "-" || (format == output_format::annotations && is_table(main_format)))
      continue;
    if (!is_table(main_format))
      fail("--" + std::string(name) + " and the report cannot both go to standard output");
    is_displaced = true;
  }
  if (is_displaced) outputs.erase(outputs.begin());
  if (args.given("baseline") && outputs.size() == 1 &&
      (main_format == output_format::missed || main_format == output_format::function_table))
    fail("--baseline is shown with the table of files, Markdown or JSON");
  return outputs;
}

coverage_report::coverage_report(const arguments& args, std::vector<coverage_output> outputs)
    : args_(args), outputs_(std::move(outputs)) {
  for (const flag& gate : gate_flags) {
    for (const std::string& value : args.all(gate.names)) {
      for (const std::string_view each : split(value, ','))
        thresholds_.push_back(check(coverage::parse_threshold(each, gate.names == "fail-under-file")));
    }
  }
  if (args.given("baseline")) before_ = check(coverage::load_baseline(args.text("baseline")));
}

coverage::results coverage_report::measure(coverage_job& job) const {
  job.options.keep_mismatched = !thresholds_.empty();
  job.options.needs_names = std::any_of(outputs_.begin(), outputs_.end(), [](const coverage_output& each) {
    const output_format format = each.options.format;
    return !is_table(format) && format != output_format::markdown && format != output_format::missed &&
           format != output_format::annotations && !each.options.exports.summary_only;
  });
  return job.conclude(coverage::load(job.inputs, job.options, threads(args_)));
}

void coverage_report::publish(const coverage::results& all, coverage::combine_mode mode) const {
  std::vector<coverage::shortfall> shortfalls = coverage::check(all, thresholds_, warn, threads(args_));
  std::optional<coverage::comparison> changes;
  if (args_.given("baseline")) changes = check(coverage::compare(all, before_, warn));
  std::vector<profcore::diagnostic> errors;
  for (coverage_output each : outputs_) {
    each.options.changes = changes ? &*changes : nullptr;
    each.options.shortfalls = shortfalls;
    if (auto error = error_of([&] { write(all, mode, each); })) errors.push_back(*std::move(error));
  }
  for (coverage::shortfall& each : shortfalls) {
    each.path = std::string(all.shown_path(each.path));
    errors.emplace_back(profcore::errc::invalid_argument, to_string(each));
  }
  if (!errors.empty()) {
    std::for_each(errors.begin(), errors.end() - 1, print_error);
    fail(errors.back());
  }
  if (std::any_of(outputs_.begin(), outputs_.end(), is_export) && !args_.enabled("allow-loss"))
    refuse_lost_data(all.account());
}

bool coverage_report::needs_standard_output() const {
  if (args_.text("report") == "-") return true;
  return std::any_of(outputs_.begin(), outputs_.end(), [](const coverage_output& each) {
    return each.path == "-" && !is_table(each.options.format) && each.options.format != output_format::annotations;
  });
}

void coverage_report::write(const coverage::results& all, coverage::combine_mode mode,
                            coverage_output output) const {
  coverage::write_options& options = output.options;
  options.on_warning = warn;
  options.title = args_.text("project-title");
  options.source_root = args_.text("source-root");
  options.tab_size =
      static_cast<unsigned>(std::min<std::uint64_t>(args_.number("tab-size", options.tab_size), 100));
  const std::string order = args_.text("sort");
  options.columns = {args_.enabled("show-region-summary", true),
                     args_.enabled("show-instantiation-summary"),
                     args_.enabled("show-branch-summary", true),
                     args_.enabled("show-mcdc-summary"),
                     args_.enabled("missed"),
                     order == "cover"  ? coverage::row_order::cover
                     : order == "path" ? coverage::row_order::path
                                       : coverage::row_order::missed};
  for (const coverage::threshold& each : thresholds_) options.columns.mcdc |= each.metric == coverage::metric::mcdc;
  options.source.instantiations = args_.enabled("show-instantiations", true);
  options.colors = !output.is_directory && wants_colors(args_, output.path);
  const bool is_page = options.format == output_format::html;
  const bool shows_names =
      is_page || options.format == output_format::source || options.format == output_format::function_table;
  if (shows_names && args_.given("Xdemangler")) {
    options.demangle = outside_demangler(args_.all("Xdemangler"), all);
  } else if (!args_.enabled("no-demangle", !is_page && mode == coverage::combine_mode::llvm)) {
    options.demangle = coverage::demangle_function;
  }
  clear_progress();
  if (output.is_directory) {
    check(is_page ? coverage::save_html(all, output.path, options, threads(args_))
                  : coverage::save_sources(all, output.path, options, threads(args_)));
  } else if (options.colors && output.path == "-" && (is_table(options.format) || (shows_names && !is_page))) {
    check(coverage::write(all, profcore::pipe_sink(), options, threads(args_)));
  } else {
    if (output.path != args_.text("output")) make_directory_for(output.path);
    check(coverage::save(all, output.path, options, threads(args_)));
  }
}

}  // namespace cli
