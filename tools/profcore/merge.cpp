#include <algorithm>
#include <new>
#include <optional>

#include "family.hpp"
#include "input_files.hpp"
#include "profcore/common.hpp"
#include "verb.hpp"

namespace cli {
namespace {

constexpr flag merge_flags[] = {
    {flag::text, "output|o", "FILE", "where to write; - is standard output"},
    {flag::text, "input-files|f", "LIST", "a file that lists inputs, one [WEIGHT,]PATH a line; - is stdin"},
    {flag::text, "weighted-input", "W,FILE", "an input whose counts are multiplied by W"},
    {flag::number, "num-threads|j", "N", "threads to use (default: one a processor)"},
    {flag::choice, "failure-mode", "any|all|warn", "fail if any input is bad (default), if all are, or never"},
    {flag::real, "max-lost", "PERCENT", "fail if a larger share of the inputs is bad or empty"},
    {flag::text, "report", "FILE", "write each input's fate and every conflict as JSON"},
    {flag::toggle, "instr"},
    {flag::toggle, "sample"},
    {flag::toggle, "dump-input-file-list"},
};

void collect_inputs(const arguments& args, std::vector<profcore::merge_input>& inputs) {
  const auto add = [&](profcore::result<std::vector<profcore::merge_input>> found) {
    for (profcore::merge_input& each : check(std::move(found))) inputs.push_back(std::move(each));
  };
  for (const std::string& path : args.operands()) add_input(inputs, path);
  for (const std::string& entry : args.all("weighted-input")) add(profcore::expand_weighted_input(entry, warn));
  for (const std::string& list : args.all("input-files")) add(profcore::read_input_list(list, read_options()));
  if (inputs.empty()) fail("no input files specified; see 'profcore merge --help'");
}

/// Naming the output beside newer inputs is how a profile is added to. Anything else counts runs twice.
std::optional<profcore::diagnostic> find_earlier_output(const arguments& args, const merge_request& request) {
  if (!is_same_file(request.output, request.output)) return std::nullopt;
  const profcore::merge_input* earlier = nullptr;
  bool others_are_newer = true;
  for (const profcore::merge_input& input : request.inputs) {
    if (is_same_file(input.path, request.output)) {
      earlier = &input;
    } else {
      others_are_newer = others_are_newer && is_newer(input.path, request.output);
    }
  }
  if (earlier == nullptr) return std::nullopt;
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
  const std::string path = args.text("report"), output = args.text("output", "-");
  if (path == output || is_same_file(path, output)) fail("the profile and the report cannot both go to " + path);
  for (const profcore::merge_input& input : exists(path) ? inputs : inputs.first(0)) {
    if (is_same_file(path, input.path)) fail("the report would replace the input " + input.path);
  }
  return printer(path);
}

bool could_go_on_without(const profcore::diagnostic& error, const profcore::merge_report& report) {
  using profcore::errc;
  return report.inputs.size() > 1 && report.count(profcore::input_fate::failed) > 0 && !error.file().empty() &&
         !is_absent(error.file()) && error.code() != errc::incompatible && error.code() != errc::wrong_family;
}

/// The error that ends `step`, if one does.
std::optional<profcore::diagnostic> error_of(const std::function<void()>& step) {
  try {
    step();
    return std::nullopt;
  } catch (const profcore::diagnostic& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return profcore::diagnostic(profcore::errc::limit_exceeded, "out of memory");
  }
}

void merge_inputs(const arguments& args, std::span<profcore::merge_input> inputs, profcore::merge_report& report,
                  std::optional<profcore::diagnostic>& counted_again) {
  const family* const requested = requested_family(args);
  const profcore::family_choice choice = requested != nullptr ? profcore::family_choice{} : choose_family(inputs);
  const family& found = requested != nullptr ? *requested : family_for(choice.family, inputs.front().path);
  args.allow_only({merge_flags, found.merge.flags}, found.subject);
  merge_request request{inputs, merge_options_from(args, inputs), threads(args), args.text("output", "-")};
  request.options.report = &report;
  counted_again = find_earlier_output(args, request);
  if (counted_again) warn(*counted_again);
  found.merge.run(request, args);
}

void run_merge(const arguments& args) {
  std::vector<profcore::merge_input> inputs;
  std::optional<profcore::diagnostic> error = error_of([&] { collect_inputs(args, inputs); }), counted_again;
  if (!error && args.enabled("dump-input-file-list")) {
    printer out;
    for (const profcore::merge_input& input : inputs) out << input.weight << "," << input.path << "\n";
    return out.commit();
  }
  std::optional<printer> report_file = open_report(args, inputs);
  profcore::merge_report report;
  if (!error) error = error_of([&] { merge_inputs(args, inputs, report, counted_again); });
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
