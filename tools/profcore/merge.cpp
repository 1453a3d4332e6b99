#include <cstdio>
#include <deque>
#include <filesystem>

#include "family.hpp"
#include "input_files.hpp"
#include "profcore/codec/format.hpp"
#include "profcore/codec/report_json.hpp"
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

/// The family of the first input that has one. A pipe that was looked into stays open in `pipes`.
profile_family detect_family(std::vector<profcore::merge_input>& inputs, std::deque<profcore::file_stream>& pipes) {
  for (profcore::merge_input& input : inputs) {
    auto file = profcore::file_stream::open(input.path);
    if (!file) continue;
    const auto format = profcore::detect_format(*file);
    if (!file->size() || input.path == "-") input.opened = &pipes.emplace_back(*std::move(file));
    const profile_family family = format ? family_of(*format) : profile_family::none;
    if (family != profile_family::none && family != profile_family::trace) return family;
  }
  return profile_family::none;
}

/// Naming the output as an input is how a profile is added to, so only one found in a directory is a surprise.
void warn_of_earlier_output(const arguments& args, const merge_request& request,
                            std::vector<profcore::diagnostic>& warnings) {
  if (!is_same_file(request.output, request.output)) return;
  for (const profcore::merge_input& input : request.inputs) {
    const auto& named = args.operands();
    if (!is_same_file(input.path, request.output) ||
        std::find(named.begin(), named.end(), input.path) != named.end())
      continue;
    const auto weighted = args.all("weighted-input");
    if (std::any_of(weighted.begin(), weighted.end(),
                    [&](const auto& entry) { return entry.ends_with("," + input.path); }))
      continue;
    warn(warnings.emplace_back(
        profcore::errc::duplicate,
        "this input is the output of an earlier merge, so its counts are counted again; to leave it "
        "out, delete it first or write the output outside the input directory",
        profcore::location{}, input.path));
  }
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

void write_report(const arguments& args, const profcore::merge_report& report) {
  if (!args.given("report")) return;
  printer out(args.text("report"));
  out << to_json(report);
  out.commit();
}

bool could_go_on_without(const profcore::diagnostic& error, const profcore::merge_report& report) {
  using profcore::errc;
  return report.inputs.size() > 1 && report.count(profcore::input_fate::failed) > 0 && !error.file().empty() &&
         error.code() != errc::incompatible && error.code() != errc::wrong_family;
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

  merge_request request{inputs, merge_options_from(args),
                        profcore::thread_executor(static_cast<std::size_t>(args.number("num-threads"))),
                        args.text("output", "-")};
  if (request.output == "-" && args.text("report") == "-")
    fail("the profile and the report cannot both go to standard output");
  profcore::merge_report report;
  request.options.report = &report;
  std::vector<profcore::diagnostic> own_warnings;
  warn_of_earlier_output(args, request, own_warnings);
  const auto account = [&] {
    report.warnings.insert(report.warnings.begin(), own_warnings.begin(), own_warnings.end());
    write_report(args, report);
  };
  try {
    part.run(request, args);
  } catch (const profcore::diagnostic& error) {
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
