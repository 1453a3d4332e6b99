#include <algorithm>
#include <deque>
#include <optional>

#include "family.hpp"
#include "input_files.hpp"
#include "profcore/common.hpp"
#include "verb.hpp"

namespace cli {
namespace {

using profcore::profile_family;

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

std::vector<profcore::merge_input> collect_inputs(const arguments& args) {
  std::vector<profcore::merge_input> inputs;
  for (const std::string& path : args.operands()) add_input(inputs, path);
  for (const std::string& entry : args.all("weighted-input")) add_weighted_input(inputs, entry);
  for (const std::string& list : args.all("input-files")) add_listed_inputs(inputs, list);
  if (inputs.empty()) fail("no input files specified; see 'profcore merge --help'");
  return inputs;
}

/// A binary profile's magic decides at once. Text is only guessed at, and a stray note can look like a profile,
/// so the first few inputs vote. A pipe that was looked into stays open in `pipes`.
profile_family detect_family(std::vector<profcore::merge_input>& inputs, std::deque<profcore::file_stream>& pipes) {
  using enum profcore::file_format;
  constexpr std::size_t enough_votes = 5;
  std::vector<profile_family> votes;
  for (profcore::merge_input& input : inputs) {
    auto file = profcore::file_stream::open(input.path);
    if (!file) continue;
    const auto format = profcore::detect_format(*file);
    if (!file->size() || input.path == "-") input.opened = &pipes.emplace_back(*std::move(file));
    const profile_family family = format ? family_of(*format) : profile_family::none;
    if (family == profile_family::none || family == profile_family::trace) continue;
    if (*format != instr_text && *format != sample_text && *format != bolt_fdata) return family;
    votes.push_back(family);
    // One program may feed several pipes in turn, so the next is not opened before this one is read.
    if (votes.size() == enough_votes || input.opened != nullptr) break;
  }
  const auto rank = [&](profile_family family) {
    return std::pair(-std::count(votes.begin(), votes.end(), family), family);
  };
  return votes.empty()
             ? profile_family::none
             : *std::min_element(votes.begin(), votes.end(), [&](auto a, auto b) { return rank(a) < rank(b); });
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

profcore::basic_merge_options merge_options_from(const arguments& args) {
  profcore::basic_merge_options options;
  options.on_warning = warn;
  options.on_progress = [](std::size_t done, std::size_t total) { show_progress("files merged", done, total); };
  const std::string mode = args.text("failure-mode", "any");
  if (mode != "any") options.fail_on = mode == "all" ? profcore::failure_mode::all : profcore::failure_mode::warn;
  options.max_lost_percent = args.real("max-lost", 100);
  return options;
}

/// Opened before the merge, so that a bad path fails while the output is still as it was.
std::optional<printer> open_report(const arguments& args, const merge_request& request) {
  if (!args.given("report")) return std::nullopt;
  const std::string path = args.text("report");
  if (path == request.output || is_same_file(path, request.output))
    fail("the profile and the report cannot both go to " + path);
  for (const profcore::merge_input& input : exists(path) ? request.inputs : request.inputs.first(0)) {
    if (is_same_file(path, input.path)) fail("the report would replace the input " + input.path);
  }
  return printer(path);
}

bool could_go_on_without(const profcore::diagnostic& error, const profcore::merge_report& report) {
  using profcore::errc;
  return report.inputs.size() > 1 && report.count(profcore::input_fate::failed) > 0 && !error.file().empty() &&
         exists(error.file()) && error.code() != errc::incompatible && error.code() != errc::wrong_family;
}

void run_merge(const arguments& args) {
  std::vector<profcore::merge_input> inputs = collect_inputs(args);
  if (args.enabled("dump-input-file-list")) {
    printer out;
    for (const profcore::merge_input& input : inputs) out << input.weight << "," << input.path << "\n";
    return out.commit();
  }
  std::deque<profcore::file_stream> pipes;
  profile_family family = requested_family(args);
  if (family == profile_family::none) family = detect_family(inputs, pipes);
  const merge_part part = part_for<merge_part>(family, {instr_merge(), sample_merge(), bolt_merge()});
  args.allow_only({merge_flags, part.flags}, family_subject(family));

  merge_request request{inputs, merge_options_from(args), threads(args), args.text("output", "-")};
  // A mistyped path or an unmatched pattern is the caller's mistake, not a bad profile to go on without.
  for (const profcore::merge_input& input : inputs) {
    if (request.options.fail_on != profcore::failure_mode::any && input.path != "-" && !exists(input.path)) {
      fail({profcore::errc::io, "cannot open: No such file or directory", {}, input.path});
    }
  }
  std::optional<printer> report_file = open_report(args, request);
  profcore::merge_report report;
  request.options.report = &report;
  const std::optional<profcore::diagnostic> counted_again = find_earlier_output(args, request);
  if (counted_again) warn(*counted_again);
  const auto account = [&] {
    if (!report_file) return;
    if (counted_again) report.warnings.push_back(*counted_again);
    (*report_file << to_json(report)).commit();
  };
  try {
    part.run(request, args);
  } catch (const profcore::diagnostic& error) {
    report.error = error;
    account();
    if (request.options.fail_on != profcore::failure_mode::any || !could_go_on_without(error, report)) throw;
    fail({error.code(),
          error.message() + "\nnote: nothing was written; to go on without bad inputs, pass --failure-mode=all",
          error.where(), error.file()});
  }
  account();
}

}  // namespace

verb merge_verb() {
  return {"merge",
          "INPUT... -o OUT",
          "Merges or converts profiles of any family, detected by content.",
          "profcore merge --sparse profiles/ -o merged.profdata",
          {merge_flags, instr_merge().flags, sample_merge().flags, bolt_merge().flags},
          run_merge};
}

}  // namespace cli
