// The shared names that came after the first release. It is compiled and never run.
#pragma once

#include <profcore/profcore.hpp>

namespace api::inputs {
using namespace profcore;

inline bool choose(const read_options& options) {
  std::vector<merge_input> listed = expand_input("path", 1, options.on_warning);
  const family_choice choice = choose_family(listed);
  const result<renamer> rename = read_remapping("path", limits{.max_result_bytes = 1});
  return choice.family == profile_family::none && choice.pipes.empty() && (*rename)("name") == printable("name") &&
         expand_weighted_input("1,path", options.on_warning) && read_input_list("path", options) &&
         read_lines("path", options.limits) && file_sink::create("path", options.on_warning);
}

inline void observe(file_stream& in) {
  const basic_merge_options options{.on_read = [](std::uint64_t) {}};
  in.on_read(options.on_read);
}

inline bool roll(std::span<const merge_input> inputs, const merge_step& step) {
  rolling_merge total("path", step, basic_merge_options{});
  return total.consume(inputs)->lost() == 0 && total.add(inputs);
}

inline bool list(std::span<const std::string> outputs) {
  const merge_input named[] = {*parse_weighted_operand("1,path"), {.path = "path", .is_total = true}};
  const result<input_list> listed = list_inputs(named, outputs, warning_handler{});
  const input_report& other = listed->passed_over[0];
  return read_operand_list("path", limits{}) && listed->is_named[0] && other.fate == input_fate::passed_over &&
         to_string(other.reason) == to_string(pass_reason::same_file) &&
         overwrite_guard::create(outputs)->check_input(listed->inputs[0].path);
}

inline bool roll_by_rules(std::span<const merge_input> inputs, const merge_step& step) {
  rolling_merge total("path", step, {}, profile_family::bolt);
  const result<instr::stored_options> kept = instr::options_of("path", basic_merge_options{});
  return total.consume(inputs, consume_pass::while_running) && total.consume(inputs, consume_pass::last) &&
         kept->merging.all_heap_figures && kept->writing.least_indexed_version != 0 &&
         sample::options_of("path", limits{})->refuses_loss && kept->writing.refuses_loss &&
         total_lock::acquire("path");
}

inline bool describe_change(const std::string& root) {
  const coverage::changed_file change{.shown = {coverage::shown_line{.number = 1, .text = "text"}},
                                      .is_hidden = true,
                                      .is_untracked = true,
                                      .is_submodule = false};
  return coverage::patch{.files = {change}, .root = root}.files.empty();
}

}  // namespace api::inputs
