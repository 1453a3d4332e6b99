// `merge` for BOLT profiles, and the command under the name `merge-fdata`.
#include <algorithm>

#include "bolt_process.hpp"
#include "family.hpp"
#include "llvm_release.hpp"
#include "merge_inputs.hpp"
#include "profcore/bolt.hpp"
#include "until_exit.hpp"
#include "verb.hpp"

namespace cli {
namespace {

namespace bolt = profcore::bolt;

constexpr flag bolt_merge_flags[] = {
    {flag::number, "for-llvm", "N"},
    {flag::toggle, "yaml", "", "BOLT: write YAML; from fdata, that needs --profiled-binary"},
    {flag::toggle, "fdata"},
    {flag::input, "profiled-binary", "FILE"},
    {flag::text, "llvm-bolt", "PROGRAM"},
};

constexpr flag merge_fdata_flags[] = {
    {flag::output, "output|o", "FILE", "where to write (default: standard output)"},
    {flag::choice, "print", "none|exec|branches", "list the functions on standard error, by that count"},
    {flag::toggle, "q", "", "do not print the merged profile to standard output"},
    {flag::choice, "failure-mode", "any|all|warn", "fail if any input is bad (default), if all are, or never"},
    {flag::real, "max-lost", "PERCENT", "fail if a larger share of the inputs is bad or empty"},
    {flag::toggle, "allow-loss", "", "only warn where part of an input is lost, or builds are mixed", true},
    {flag::number, "num-threads|j", "N", "threads to use (default: one a processor)"},
};

void run_bolt_merge(const merge_request& request, const arguments& args) {
  const unsigned release = llvm_release_from(args, 22, request.warnings());
  // Only a conversion and an older release lose records, and the library warns of that.
  const bool may_lose = args.given("for-llvm") || args.given("profiled-binary");
  const profcore::warning_handler on_warning = [&](const profcore::diagnostic& warning) {
    if (may_lose && request.refuses_loss(args) && warning.code() == profcore::errc::data_loss &&
        warning.file().empty())
      fail(with_note(warning, "; to accept that, use --allow-loss"));
    request.warn(warning);
  };
  bolt::profile merged = check(bolt::merge(request.inputs, {request.options}, request.threads));
  const std::string_view wanted = args.last_of({"yaml", "fdata"});
  if (!wanted.empty() && (wanted == "yaml") != (merged.format == profcore::file_format::bolt_yaml)) {
    if (!args.given("profiled-binary")) fail("converting between fdata and YAML needs --profiled-binary=FILE");
    merged = convert_profile(merged, args.text("profiled-binary"), args, on_warning);
  }
  check(bolt::save(merged, request.output, {.for_llvm = release, .on_warning = on_warning}));
  if (!args.given("into")) until_exit(std::move(merged));
}

void print_functions(const bolt::profile& merged, bool by_executions) {
  const auto count = by_executions ? &bolt::function_summary::executions : &bolt::function_summary::weight;
  std::vector<bolt::function_summary> functions = bolt::summarize(merged).functions;
  std::stable_sort(functions.begin(), functions.end(),
                   [&](const auto& a, const auto& b) { return a.*count > b.*count; });
  note(by_executions ? "Functions sorted by execution count:" : "Functions sorted by total branch count:");
  for (const bolt::function_summary& each : functions) note(each.name + " : " + std::to_string(each.*count));
}

void run_merge_fdata(const arguments& args) {
  if (args.operands().empty()) fail("no input files specified; see 'merge-fdata --help'");
  const std::vector<profcore::merge_input> inputs = list_merge_inputs(merge_operands(args), args).inputs;
  const bolt::merge_options options{merge_options_from(args, inputs)};
  const std::optional<profcore::total_lock> turn = take_turn(inputs);
  const bolt::profile& merged = until_exit(check(bolt::merge(inputs, options, threads(args))));
  const std::string output = args.text("output", "-");
  if (output != "-" || !args.enabled("q")) check(bolt::save(merged, output, {.on_warning = warn}));
  if (args.text("print", "none") != "none") print_functions(merged, args.text("print") == "exec");
}

}  // namespace

merge_part bolt_merge() { return {bolt_merge_flags, run_bolt_merge}; }

verb merge_fdata_verb() {
  return {"merge-fdata",
          "INPUT...",
          "Merges BOLT profiles of one binary, all fdata or all YAML.",
          "merge-fdata runs/ > merged.fdata",
          {merge_fdata_flags},
          run_merge_fdata,
          true};
}

}  // namespace cli
