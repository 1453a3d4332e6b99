// The public names that profcore::stale gained after 1.0. It is compiled and never run.
#pragma once

#include <profcore/profcore.hpp>

namespace api::stale_additions {

using namespace profcore::stale;

inline bool account(const report& any) {
  const tally sum = tally{.functions = 1, .weight = 1, .excess_weight = 0} + any.lost();
  const profcore::demangler demangle = profcore::runtime_demangle;
  return check_losses(any, sum.percent_of_functions(any.total) + sum.percent_of_weight(any.total)) &&
         any.looks_swapped && any.family == profcore::profile_family::bolt &&
         any.functions.at(0).excess_weight == 0 && to_json(any) == demangle("");
}

inline bool follow_weight(const report& any) {
  const function_report& first = any.functions.at(0);
  const tally sum = any.kept + any.moved + any.unplaced + any.gained + any.stale() + any.profiled();
  return first.moves.at(0) ==
             moved_weight{.to = "", .weight = first.kept() + first.moved() + first.lost + first.gained} &&
         check_staleness(any, sum.percent_of_weight(any.total));
}

inline bool other_families(const profcore::sample::profile& samples, const profcore::instr::profile& counters) {
  const retargeted_samples lines = *retarget(
      samples,
      sample_builds{
          .new_binary = "", .old_binary = "", .max_code_bytes = 1, .new_debug_file = "", .old_debug_file = ""},
      retarget_options{});
  const instrumented_function one[] = {{.name = "", .hash = 0, .counters = 1}};
  const retargeted_counters kept = *retarget(counters, one, retarget_options{});
  return lines.profile == samples && account(lines.report) && account(kept.report) &&
         instrumented_functions(kept.profile).empty() && instrumented_functions("binary", profcore::read_options{});
}

inline constexpr auto changed_size = &retarget_options::max_changed_size;

inline bool convert(const profcore::bolt::profile& any, const profcore::warning_handler& on_warning) {
  const auto run = [](const profcore::bolt::profile& input, std::span<const char* const>) {
    return profcore::result<profcore::bolt::profile>(input);
  };
  return to_yaml(any, run, on_warning) && to_fdata(any, any, "binary", on_warning);
}

}  // namespace api::stale_additions
