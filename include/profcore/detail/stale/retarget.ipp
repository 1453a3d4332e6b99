#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/base/loss.hpp"
#include "profcore/detail/stale/bolt/call_places.hpp"
#include "profcore/detail/stale/bolt/carrier.hpp"
#include "profcore/detail/stale/bolt/fdata_fit.hpp"
#include "profcore/detail/stale/bolt/figures.hpp"
#include "profcore/stale/function_matcher.hpp"
#include "profcore/stale/retarget.hpp"

namespace profcore::inline v1::stale {

namespace detail {

template <class = void>
bool has_counts(const bolt::profile& in) {
  return !in.records.empty() ||
         std::any_of(in.functions.begin(), in.functions.end(),
                     [](const bolt::function& each) { return each.executions != 0 || bolt::weight_of(each) != 0; });
}

/// Hashes that were made in different ways differ even where the code does not.
inline result<void> compare_conventions(const bolt::header& profiled, const bolt::header& described,
                                        const retarget_options& options) {
  const auto doubt = [&](pieces why) {
    return tolerate(fail(errc::incompatible, why), options.allow_loss, options.on_warning);
  };
  if (profiled.hashes != described.hashes) {
    PROFCORE_DETAIL_TRY(
        doubt({"the profile and the description use different hash functions, so every function "
               "looks changed; make both with one release of llvm-bolt"}));
  }
  if (profiled.dfs_order == described.dfs_order) return {};
  return doubt({"only the ", profiled.dfs_order ? "profile" : "description",
                " has its blocks in dfs-order, so unchanged functions can look changed; describe the binary ",
                profiled.dfs_order ? "with" : "without", " --profile-use-dfs"});
}

template <class = void>
result<void> check_inputs(const bolt::profile& old_profile, const bolt::profile& description,
                          const retarget_options& options) {
  if (description.format != file_format::bolt_yaml) {
    return fail(errc::invalid_argument,
                {"the new build must be described in YAML, as ", remedy::stale_describe, " does"});
  }
  if (old_profile.format == file_format::bolt_fdata && description.header.dfs_order) {
    return fail(errc::unsupported, {"fdata cannot be laid on a description whose blocks are in dfs-order"});
  }

  PROFCORE_DETAIL_TRY(bolt::detail::check_records(old_profile));
  std::uint64_t partial = 0;
  for (const bolt::profile* side : {&old_profile, &description}) {
    table<std::uint64_t, bool> ids;
    for (const bolt::function& each : side->functions) {
      for (std::size_t i = 1; i < each.blocks.size(); ++i) {
        if (each.blocks[i - 1].id < each.blocks[i].id) continue;
        return fail(errc::invalid_argument, {"the blocks of ", quoted{each.name}, " are not in order of id"});
      }
      const auto leads_nowhere = [&](const bolt::block& block) {
        return std::any_of(block.successors.begin(), block.successors.end(),
                           [&](const bolt::successor& edge) { return edge.block >= each.block_count; });
      };
      if (std::any_of(each.blocks.begin(), each.blocks.end(), leads_nowhere))
        return fail(errc::invalid_argument,
                    {"an edge of ", quoted{each.name}, " leads past its ", counted(each.block_count, "block")});
      if (each.id != 0 && !ids.insert(each.id).is_new)
        PROFCORE_DETAIL_TRY(
            tolerate(fail(errc::incompatible, {"another function has the id ", each.id, " of ", quoted{each.name},
                                               ", so calls can't be told apart"}),
                     options.allow_loss, options.on_warning));
      partial += side == &description && each.blocks.size() < each.block_count ? 1U : 0U;
    }
  }
  if (old_profile.format == file_format::bolt_yaml && !old_profile.functions.empty())
    PROFCORE_DETAIL_TRY(compare_conventions(old_profile.header, description.header, options));
  if (partial != 0) {
    warn(options.on_warning,
         fail(errc::assumption, {"the new build's description lacks blocks of ", counted(partial, "function"),
                                 ", as a profile does; ", remedy::stale_describe, " writes a whole one"}));
  }
  return {};
}

/// Lists every old function with its partner. The fates are filled in later.
template <class = void>
void list_functions(const bolt_pairing<>& pairs, report& out) {
  for (const bolt::function& each : pairs.before.functions)
    out.functions.push_back(unmatched_function(each.name, bolt::detail::whole_weight_of(each)));
  for (const function_match& match : pairs.matches)
    note_partner(out.functions[match.old_index], match, pairs.after.functions[match.new_index].name);
}

template <class = void>
result<void> retarget_yaml(const bolt::profile& old_profile, function_span described,
                           const retarget_options& options, retargeted& out) {
  bolt_pairing<> pairs(old_profile.functions, described);
  out.report.stages = function_matcher<>(pairs, options.matching).run();
  if (std::ranges::count(options.matching.stages, stage::call_graph) != 0)
    call_place_matcher<>(pairs, out.report.stages).run();
  list_functions(pairs, out.report);
  carrier<> counts(pairs, old_profile.header.has_samples, options.max_inferred_blocks, out.report.functions);
  if (counts.changed_size() > options.max_changed_size) {
    return fail(errc::limit_exceeded,
                {"the changed functions have more than the limit of ", options.max_changed_size,
                 " blocks, edges and calls (max_changed_size); record a new profile"});
  }
  out.profile.functions = counts.run();
  out.report.llvm_bolt =
      predict_figures(old_profile.functions, described, options.llvm_bolt, options.matching.demangle);
  return {};
}

template <class = void>
result<void> retarget_fdata(const bolt::profile& old_profile, function_span described,
                            const retarget_options& options, retargeted& out) {
  // The report names the branches that are lost, but cannot know of samples that land in the wrong block.
  const bool has_samples = old_profile.header.has_samples;
  PROFCORE_DETAIL_TRY(tolerate(
      fail(errc::assumption,
           {"fdata has no hashes, so the counts of every changed function ",
            has_samples ? "go to whichever blocks now have their offsets" : "are lost",
            "; to follow the changes, use ", remedy::stale_old_binary, ", or convert it with the old binary: ",
            "llvm-bolt OLD_BINARY -data OLD.fdata -w OLD.yaml -o /dev/null"}),
      options.allow_loss || !has_samples, options.on_warning));
  const fdata_functions<> named(old_profile);
  out.report.llvm_bolt = predict_fdata_figures(named, described);
  bolt_pairing<> pairs(named.functions, described);
  out.report.stages = function_matcher<>(pairs, options.matching).run();
  list_functions(pairs, out.report);
  for (const function_match& match : pairs.matches) {
    std::optional<bolt::function> fitted = fit_records(named, pairs, match);
    function_report& entry = out.report.functions[match.old_index];
    entry.fate = !fitted ? fate::invalid : kept_fate(entry);
    if (fitted) out.profile.functions.push_back(*std::move(fitted));
  }
  std::stable_sort(out.profile.functions.begin(), out.profile.functions.end(),
                   [](const bolt::function& a, const bolt::function& b) { return a.id < b.id; });
  if (std::ranges::count(old_profile.records, bolt::record_type::memory, &bolt::record::type) != 0)
    warn(options.on_warning, fail(errc::data_loss, {"YAML cannot hold memory records, so they are left out"}));
  return {};
}

}  // namespace detail

PROFCORE_DEFINITION matching match_functions(const bolt::profile& old_profile, const bolt::profile& description,
                                             const match_options& options) {
  detail::bolt_pairing<> pairs(old_profile.functions, description.functions);
  std::vector<stage_count> stages = detail::function_matcher<>(pairs, options).run();
  return {std::move(pairs.matches), std::move(stages)};
}

PROFCORE_DEFINITION result<retargeted> retarget(const bolt::profile& old_profile, const bolt::profile& description,
                                                const retarget_options& options) {
  PROFCORE_DETAIL_TRY(detail::check_inputs(old_profile, description, options));
  retargeted out;
  out.report.looks_swapped =
      !old_profile.functions.empty() && !detail::has_counts(old_profile) && detail::has_counts(description);
  bolt::header& header = out.profile.header = old_profile.header;
  header.binary_name = description.header.binary_name;
  header.build_id = description.header.build_id;
  header.dfs_order = description.header.dfs_order;
  header.hashes = description.header.hashes;
  if (old_profile.format == file_format::bolt_fdata) {
    header.is_bolted = header.lists_symbols = false;
    header.events.resize(std::min(header.events.size(), header.events.find(' ')));
    PROFCORE_DETAIL_TRY(detail::retarget_fdata(old_profile, description.functions, options, out));
  } else {
    PROFCORE_DETAIL_TRY(detail::retarget_yaml(old_profile, description.functions, options, out));
  }
  detail::sum_up(out.report);
  return out;
}

}  // namespace profcore::inline v1::stale
