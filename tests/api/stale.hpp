// Every public name of <profcore/stale.hpp>. It is compiled and never run.
#pragma once

#include <profcore/profcore.hpp>

namespace api::stale {

using namespace profcore::stale;
using profcore::bolt::profile;

inline std::size_t match(const profile& any) {
  const stage stages[] = {stage::exact,  stage::same_name,  stage::suffix,     stage::hash,
                          stage::probes, stage::similarity, stage::call_graph, stage::edit_distance};
  const profcore::demangler demangle = profcore::runtime_demangle;
  const matching found = match_functions(
      any, any, match_options{.stages = stages, .name_similarity_threshold = 1, .demangle = demangle});
  const function_match& pair = found.matches.at(0);
  const stage_count& count = found.stages.at(0);
  return pair.old_index + pair.new_index + to_string(pair.stage).size() + pair.evidence.size() +
         to_string(count.stage).size() + count.matched;
}

inline std::uint64_t inspect(const bolt_figures& figures) {
  const stale_function& first = figures.stale_functions.at(0);
  return figures.binary_functions + figures.profiled.functions + figures.invalid.weight + figures.inferred.weight +
         figures.stale().weight + figures.unoptimizable_functions + figures.ignored_functions +
         figures.stages.size() + first.name.size() + (first.is_inferred ? first.weight : 0);
}

inline bool describe_and_retarget(const profile& any) {
  const bolt_runner auto run = [](const profile& input, std::span<const char* const>) {
    return profcore::result<profile>(input);
  };
  const bolt_flags flags{.infer_stale_profile = true,
                         .profile_ignore_hash = true,
                         .match_profile_with_function_hash = true,
                         .match_with_call_graph = true,
                         .stale_matching_with_pseudo_probes = true,
                         .name_similarity_function_matching_threshold = 1};
  const retargeted carried =
      *retarget(any, *describe("", run),
                retarget_options{
                    .matching = {default_stages}, .llvm_bolt = flags, .max_inferred_blocks = 1, .on_warning = {}});
  const report& account = carried.report;
  const function_report& first = account.functions.at(0);
  const tally parts[] = {account.total,    account.exact,   account.renamed,
                         account.inferred, account.invalid, account.unmatched};
  const fate fates[] = {fate::exact, fate::renamed, fate::inferred, fate::invalid, fate::unmatched};
  return carried.profile == any && parts[0] == parts[1] && inspect(account.llvm_bolt) > first.weight &&
         account.stages.empty() && first.old_name == first.new_name && first.fate == fates[0] &&
         first.stage == stage::exact && first.evidence == to_string(first.fate) && first.is_renamed();
}

}  // namespace api::stale
