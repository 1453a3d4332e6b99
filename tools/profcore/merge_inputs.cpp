#include "merge_inputs.hpp"

#include <algorithm>

#include "console.hpp"
#include "input_files.hpp"
#include "overwrite_guard.hpp"

namespace cli {
namespace {

/// A directory may hold the job's own earlier sum or report. A file that it can't have written is somebody's input.
void check_is_earlier_output(const std::string& path, const std::string& sum) {
  using profcore::file_format;
  const file_format format = format_of(path);
  const bool is_profile = family_of(format) != profcore::profile_family::none;
  if (!is_profile) return;
  if (!is_same_file(path, sum) || format == file_format::instr_raw || format == file_format::heap_raw)
    will_read(path);
}

}  // namespace

std::vector<profcore::merge_input> merge_operands(const arguments& args) {
  std::vector<profcore::merge_input> operands;
  for (const std::string& path : args.operands()) operands.push_back({path});
  for (const std::string& entry : args.all("weighted-input"))
    operands.push_back(check(profcore::parse_weighted_operand(entry)));
  for (const std::string& list : args.all("input-files")) {
    for (profcore::merge_input& each : check(profcore::read_operand_list(list)))
      operands.push_back(std::move(each));
  }
  return operands;
}

profcore::input_list list_merge_inputs(std::span<const profcore::merge_input> operands, const arguments& args) {
  const std::string sum = args.text("into", args.text("output", "-"));
  profcore::input_list list = check(profcore::list_inputs(operands, job_outputs(), warn));
  for (const profcore::input_report& each : list.passed_over) {
    if (each.reason != profcore::pass_reason::own_output) continue;
    check_is_earlier_output(each.path, sum);
    if (!args.given("into") && is_same_file(each.path, sum))
      note("note: " + each.path +
           " is the earlier output, so it is replaced and not counted; --into would add to it");
  }
  for (std::size_t i = 0; i < list.inputs.size(); ++i) {
    profcore::merge_input& each = list.inputs[i];
    // An output that was found in a directory has been passed over.
    if (!list.is_named[i] || !is_job_output(each.path)) continue;
    if (!is_same_file(each.path, sum)) will_read(each.path);
    if (!args.enabled("allow-loss")) refuse_flags_that_lose(args, each.path);
    each.is_total = true;
  }
  return list;
}

const profcore::merge_input* find_total(std::span<const profcore::merge_input> inputs) {
  const auto found = std::find_if(inputs.begin(), inputs.end(), [](const auto& each) { return each.is_total; });
  return found != inputs.end() ? &*found : nullptr;
}

std::optional<profcore::total_lock> take_turn(std::span<const profcore::merge_input> inputs) {
  const profcore::merge_input* const total = find_total(inputs);
  if (total == nullptr) return std::nullopt;
  return check(profcore::total_lock::acquire(total->path));
}

void refuse_for_total(const std::string& flag_name, const std::string& total) {
  fail("--" + flag_name + " would change what " + total +
       " holds; apply it afterwards, in a merge to another file");
}

void refuse_flags_that_lose(const arguments& args, const std::string& total) {
  for (const char* name :
       {"function", "no-function", "remapping-file", "path-prefix-map", "output-size-limit",
        "fs-discriminator-pass", "convert-sample-profile-layout", "supplement-instr-with-sample"}) {
    if (args.given(name)) refuse_for_total(name, total);
  }
  for (const char* name : {"sample-trim-cold-context", "sample-merge-cold-context", "drop-profile-symbol-list"}) {
    if (args.enabled(name)) refuse_for_total(name, total);
  }
}

}  // namespace cli
