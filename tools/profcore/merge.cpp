#include <algorithm>
#include <optional>

#include "family.hpp"
#include "gcda_merge.hpp"
#include "input_files.hpp"
#include "merge_inputs.hpp"
#include "overwrite_guard.hpp"
#include "profcore/common.hpp"
#include "remedies.hpp"
#include "rolling.hpp"
#include "verb.hpp"

namespace cli {
namespace {

constexpr flag merge_flags[] = {
    {flag::output, "output|o", "FILE", "where to write; - is standard output"},
    {flag::input, "input-files|f", "LIST", "a file that lists inputs, one [WEIGHT,]PATH a line; - is stdin"},
    {flag::text, "weighted-input", "W,FILE", "an input whose counts are multiplied by W", true},
    {flag::number, "num-threads|j", "N", "threads to use (default: one a processor)"},
    {flag::choice, "failure-mode", "any|all|warn", "fail if any input is bad (default), if all are, or never"},
    {flag::real, "max-lost", "PERCENT", "fail if a larger share of the inputs is bad or empty"},
    {flag::toggle, "allow-loss", "", "only warn where part of an input is lost, or builds are mixed", true},
    {flag::output, "report", "FILE", "write each input's fate and every conflict as JSON"},
    {flag::output, "into", "TOTAL", "add the inputs to TOTAL, in place of -o"},
    {flag::toggle, "consume", "", "then delete the raw ones; also with --watch or -- COMMAND"},
    {flag::toggle, "watch", "", "go on consuming until SIGINT or SIGTERM", true},
    {flag::toggle, "instr"},
    {flag::toggle, "sample", "", "insist on sample profiles; lets --consume delete them", true},
    {flag::toggle, "bolt", "", "the same for BOLT profiles", true},
    {flag::toggle, "gcda", "", "insist on trees of .gcda files, and pass over other profiles", true},
    {flag::toggle, "dump-input-file-list"},
};

constexpr const char* no_inputs = "no input files specified; see 'profcore merge --help'";

/// `merge runs/* -o runs/all` names the earlier output by accident. That counts, as all that is named does.
std::optional<profcore::diagnostic> suspect_wildcard(std::span<const profcore::merge_input> inputs) {
  const profcore::merge_input* const total = find_total(inputs);
  const auto is_older = [&](const auto& each) { return !each.is_total && !is_newer(each.path, total->path); };
  if (total == nullptr || std::none_of(inputs.begin(), inputs.end(), is_older)) return std::nullopt;
  return profcore::diagnostic(
      profcore::errc::duplicate,
      "the output is named as an input, beside older ones; if it was made of them, they are "
      "counted again; to leave it out, name their directory",
      {}, total->path);
}

/// Opened before the merge, so that a bad path fails while the output is still as it was.
std::optional<printer> open_report(const arguments& args) {
  if (!args.given("report")) return std::nullopt;
  const std::string path = args.text("report");
  if (path == args.text("into", args.text("output", "-"))) fail("two outputs cannot both go to " + path);
  // The report is written even if the inputs can't be listed, so the guard may never see them.
  const bool is_run =
      (path.ends_with(".profraw") || path.ends_with(".gcno")) ? exists(path) : path.ends_with(".gcda");
  if (is_run || family_of(format_of(path)) != profcore::profile_family::none)
    fail("the report would replace the profile " + path);
  return printer(path);
}

bool could_go_on_without(const profcore::diagnostic& error, const profcore::merge_report& report) {
  using profcore::errc;
  return report.inputs.size() > 1 && report.count(profcore::input_fate::failed) > 0 && !error.file().empty() &&
         !is_absent(error.file()) && !is_job_output(error.file()) && error.code() != errc::incompatible &&
         error.code() != errc::wrong_family;
}

/// Hands the inputs to their family's part.
void merge_by_family(const arguments& args, std::vector<profcore::merge_input> inputs,
                     const profcore::basic_merge_options& options, const std::string& output) {
  const family* const requested = requested_family(args);
  const profcore::family_choice choice = requested != nullptr ? profcore::family_choice{} : choose_family(inputs);
  const family& found = requested != nullptr ? *requested : family_for(choice.family, inputs.front().path);
  args.allow_only({merge_flags, found.merge.flags}, found.subject);
  found.merge.run({inputs, options, threads(args), output}, args);
}

profcore::merge_step step_for(const arguments& args) {
  return [&args](std::span<const profcore::merge_input> inputs, const profcore::basic_merge_options& options,
                 const std::string& output) -> profcore::result<void> {
    if (auto error = error_of([&] { merge_by_family(args, {inputs.begin(), inputs.end()}, options, output); }))
      return *error;
    return {};
  };
}

void print_inputs(std::span<const profcore::merge_input> inputs) {
  printer out;
  for (const profcore::merge_input& input : inputs) out << input.weight << "," << input.path << "\n";
  out.commit();
}

void merge_once(const arguments& args, const std::vector<profcore::merge_input>& inputs,
                profcore::merge_report& report) {
  profcore::basic_merge_options options = merge_options_from(args, inputs);
  options.report = &report;
  if (args.given("into"))
    return check(profcore::rolling_merge(args.text("into"), step_for(args), options).add(inputs));
  const std::optional<profcore::total_lock> turn = take_turn(inputs);
  merge_by_family(args, inputs, options, args.text("output", "-"));
}

void run_consuming_merge(arguments args) {
  const std::vector<std::string> command = args.take_trailing_operands();
  const std::vector<profcore::merge_input> sources = merge_operands(args);
  if (sources.empty()) fail(no_inputs);
  const family* const named = requested_family(args);
  const family& consumed = named != nullptr ? *named : family_for(profcore::profile_family::instr, {});
  args.allow_only({merge_flags, consumed.merge.flags}, consumed.subject);
  for (const profcore::merge_input& each : sources) {
    if (!is_same_file(each.path, args.text("into"))) will_read(each.path);
  }
  std::optional<printer> report_file = open_report(args);
  profcore::merge_report report;
  int status = 0;
  report.error = error_of([&] { status = consume_inputs(args, sources, command, step_for(args), report); });
  if (report_file) (*report_file << to_json(with_flags(report))).commit();
  if (report.error) fail(*report.error);
  if (status != 0) throw passed_on_status{status};
}

void run_merge(const arguments& args) {
  check_rolling_flags(args);
  if (args.enabled("consume") && args.enabled("gcda")) fail("--consume does not apply to .gcda files");
  if (args.enabled("consume")) return run_consuming_merge(args);
  std::vector<profcore::merge_input> operands;
  std::optional<profcore::diagnostic> error = error_of([&] { operands = merge_operands(args); });
  const std::string report_path = args.text("report");
  for (const profcore::merge_input& each : operands) {
    if (args.given("report") && is_same_file(each.path, report_path)) will_read(each.path);
  }
  std::optional<printer> report_file = open_report(args);
  profcore::input_list listed;
  profcore::merge_report report;
  std::optional<profcore::diagnostic> counted_again;
  const auto list_and_merge = [&] {
    listed = list_merge_inputs(operands, args);
    if (listed.inputs.empty()) fail(no_inputs);
    if (args.enabled("dump-input-file-list")) return print_inputs(listed.inputs);
    if (is_gcda_merge(listed, args)) {
      args.allow_only({merge_flags}, ".gcda files");
      listed = {};
      return merge_gcda_trees(operands, args, report);
    }
    if (!args.given("into")) counted_again = suspect_wildcard(listed.inputs);
    if (counted_again) warn(*counted_again);
    merge_once(args, listed.inputs, report);
  };
  if (!error) error = error_of(list_and_merge);
  if (report_file) {
    if (report.inputs.empty()) {
      for (const profcore::merge_input& input : listed.inputs) report.inputs.push_back({input.path, input.weight});
    }
    report.inputs.insert(report.inputs.end(), listed.passed_over.begin(), listed.passed_over.end());
    if (counted_again) report.warnings.push_back(*counted_again);
    report.error = error;
    (*report_file << to_json(with_flags(report))).commit();
  }
  if (!error) return;
  if (args.text("failure-mode", "any") != "any" || !could_go_on_without(*error, report)) fail(*error);
  throw advised_error{*error, "note: nothing was written; to go on without bad inputs, pass --failure-mode=all"};
}

}  // namespace

profcore::basic_merge_options merge_options_from(const arguments& args,
                                                 std::span<const profcore::merge_input> inputs) {
  profcore::basic_merge_options options;
  options.on_warning = warn;
  options.allow_loss = args.enabled("allow-loss");
  if (is_progress_shown()) {
    options.on_progress = [](std::size_t done, std::size_t total) { show_progress("files merged", done, total); };
    options.on_read = count_bytes_read;
  }
  const std::string mode = args.text("failure-mode", "any");
  if (mode != "any") options.fail_on = mode == "all" ? profcore::failure_mode::all : profcore::failure_mode::warn;
  options.max_lost_percent = args.real("max-lost", 100);
  for (const profcore::merge_input& input : inputs) {
    expect_input(input.path);
    if (mode != "any" && input.path != "-" && is_absent(input.path))
      fail({profcore::errc::io, "cannot open: No such file or directory", {}, input.path});
  }
  return options;
}

verb merge_verb() {
  return {"merge",
          "INPUT... -o OUT",
          "Merges or converts profiles of any family, or trees of .gcda files, detected by content.",
          "profcore merge --sparse profiles/ -o merged.profdata",
          flags_with_families(merge_flags, &family::merge),
          run_merge,
          true};
}

}  // namespace cli
