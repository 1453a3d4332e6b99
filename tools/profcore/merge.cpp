#include <algorithm>
#include <optional>

#include "family.hpp"
#include "input_files.hpp"
#include "profcore/common.hpp"
#include "rolling.hpp"
#include "verb.hpp"

namespace cli {
namespace {

constexpr flag merge_flags[] = {
    {flag::text, "output|o", "FILE", "where to write; - is standard output"},
    {flag::text, "input-files|f", "LIST", "a file that lists inputs, one [WEIGHT,]PATH a line; - is stdin"},
    {flag::text, "weighted-input", "W,FILE", "an input whose counts are multiplied by W", true},
    {flag::number, "num-threads|j", "N", "threads to use (default: one a processor)"},
    {flag::choice, "failure-mode", "any|all|warn", "fail if any input is bad (default), if all are, or never"},
    {flag::real, "max-lost", "PERCENT", "fail if a larger share of the inputs is bad or empty"},
    {flag::text, "report", "FILE", "write each input's fate and every conflict as JSON"},
    {flag::text, "into", "TOTAL", "add the inputs to TOTAL, in place of -o"},
    {flag::toggle, "consume", "", "delete each once it is added; also with --watch or -- COMMAND"},
    {flag::toggle, "watch", "", "go on consuming until SIGINT or SIGTERM", true},
    {flag::toggle, "instr"},
    {flag::toggle, "sample"},
    {flag::toggle, "dump-input-file-list"},
};

/// Adds those that flags name, and fails if there are none at all.
void add_listed_inputs(const arguments& args, std::vector<profcore::merge_input>& inputs) {
  const auto add = [&](profcore::result<std::vector<profcore::merge_input>> found) {
    for (profcore::merge_input& each : check(std::move(found))) inputs.push_back(std::move(each));
  };
  for (const std::string& entry : args.all("weighted-input")) add(profcore::expand_weighted_input(entry, warn));
  for (const std::string& list : args.all("input-files")) add(profcore::read_input_list(list, read_options()));
  if (inputs.empty()) fail("no input files specified; see 'profcore merge --help'");
}

/// Naming the output beside newer inputs is how a profile is added to. Anything else counts runs twice.
std::optional<profcore::diagnostic> find_earlier_output(const arguments& args,
                                                        std::span<const profcore::merge_input> inputs) {
  const std::string output = args.text("output", "-");
  const auto is_output = same_file_as(output);
  const auto earlier =
      std::find_if(inputs.begin(), inputs.end(), [&](const auto& input) { return is_output(input.path); });
  if (earlier == inputs.end()) return std::nullopt;
  const bool others_are_newer = std::all_of(inputs.begin(), inputs.end(), [&](const auto& input) {
    return is_output(input.path) || is_newer(input.path, output);
  });
  const std::vector<std::string>& named = args.operands();
  if (others_are_newer && std::find(named.begin(), named.end(), earlier->path) != named.end()) return std::nullopt;
  return profcore::diagnostic(
      profcore::errc::duplicate,
      "this input is the output of an earlier merge, so its counts are counted again; to leave it "
      "out, delete it first or write the output outside the input directory",
      {}, earlier->path);
}

/// Opened before the merge, so that a bad path fails while the output is still as it was.
std::optional<printer> open_report(const arguments& args, std::span<const profcore::merge_input> inputs) {
  if (!args.given("report")) return std::nullopt;
  const std::string path = args.text("report"), output = args.text("into", args.text("output", "-"));
  if (path == output || is_same_file(path, output)) fail("the profile and the report cannot both go to " + path);
  const auto is_report = same_file_as(path);
  for (const profcore::merge_input& input : inputs) {
    if (is_report(input.path)) fail("the report would replace the input " + input.path);
  }
  return printer(path);
}

bool could_go_on_without(const profcore::diagnostic& error, const profcore::merge_report& report) {
  using profcore::errc;
  return report.inputs.size() > 1 && report.count(profcore::input_fate::failed) > 0 && !error.file().empty() &&
         !is_absent(error.file()) && error.code() != errc::incompatible && error.code() != errc::wrong_family;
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

void merge_once(const arguments& args, std::vector<profcore::merge_input>& inputs, profcore::merge_report& report,
                std::optional<profcore::diagnostic>& counted_again) {
  profcore::basic_merge_options options = merge_options_from(args, inputs);
  options.report = &report;
  if (args.given("into")) {
    const std::string total = args.text("into");
    std::vector<profcore::merge_input> others = inputs;
    std::erase_if(others, [&](const profcore::merge_input& each) { return is_same_file(each.path, total); });
    return check(profcore::rolling_merge(total, step_for(args), options).add(others));
  }
  counted_again = find_earlier_output(args, inputs);
  if (counted_again) warn(*counted_again);
  merge_by_family(args, inputs, options, args.text("output", "-"));
}

void run_consuming_merge(arguments args) {
  const std::vector<std::string> command = args.take_trailing_operands();
  std::vector<profcore::merge_input> sources;
  for (const std::string& path : args.operands()) sources.push_back({path});
  add_listed_inputs(args, sources);
  std::optional<printer> report_file = open_report(args, sources);
  profcore::merge_report report;
  int status = 0;
  report.error = error_of([&] { status = consume_inputs(args, sources, command, step_for(args), report); });
  if (report_file) (*report_file << to_json(report)).commit();
  if (report.error) fail(*report.error);
  if (status != 0) throw passed_on_status{status};
}

void run_merge(const arguments& args) {
  check_rolling_flags(args);
  if (args.enabled("consume")) return run_consuming_merge(args);
  std::vector<profcore::merge_input> inputs;
  std::optional<profcore::diagnostic> error = error_of([&] {
    for (const std::string& path : args.operands()) add_input(inputs, path);
    add_listed_inputs(args, inputs);
  }),
                                      counted_again;
  if (!error && args.enabled("dump-input-file-list")) {
    printer out;
    for (const profcore::merge_input& input : inputs) out << input.weight << "," << input.path << "\n";
    return out.commit();
  }
  std::optional<printer> report_file = open_report(args, inputs);
  profcore::merge_report report;
  if (!error) error = error_of([&] { merge_once(args, inputs, report, counted_again); });
  if (report_file) {
    if (report.inputs.empty()) {
      for (const profcore::merge_input& input : inputs) report.inputs.push_back({input.path, input.weight});
    }
    if (counted_again) report.warnings.push_back(*counted_again);
    report.error = error;
    (*report_file << to_json(report)).commit();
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
          "Merges or converts profiles of any family, detected by content.",
          "profcore merge --sparse profiles/ -o merged.profdata",
          flags_with_families(merge_flags, &family::merge),
          run_merge};
}

}  // namespace cli
