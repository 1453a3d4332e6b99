#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "profcore/detail/match/weights.hpp"
#include "profcore/detail/stale/bolt/call_sites.hpp"
#include "profcore/detail/stale/bolt/ledger.hpp"

namespace profcore::inline v1::stale::detail {

/// Adds a function's calls to the `arrivals` of the others, which are by index into its build.
template <class = void>
void count_calls(const bolt::function& caller, const bolt_build<>& in, std::span<double> arrivals) noexcept {
  for (const bolt::block& block : caller.blocks) {
    for (const bolt::call& site : block.calls) {
      const std::uint32_t callee = in.index_of(site.callee);
      if (callee != no_index && site.callee != caller.id) arrivals[callee] += static_cast<double>(site.count);
    }
  }
}

/// Raises the counts of each function that changed code did call, and now calls more often than it runs. Indirect
/// calls, and those of a function without a past, are too much of a guess for that. `profiles` is by new function.
template <class = void>
void follow_added_calls(const bolt_pairing<>& pairs, std::span<const std::optional<bolt::function>> profiles,
                        ledger<>& books) {
  std::vector<double> once_from_changed(pairs.before.functions.size()), from_changed(profiles.size()),
      from_unchanged(profiles.size());
  for (std::uint32_t old_index = 0; old_index < once_from_changed.size(); ++old_index) {
    const std::uint32_t new_index = pairs.before.partner[old_index];
    if (!books.is_unchanged(old_index)) count_calls(pairs.before[old_index], pairs.before, once_from_changed);
    if (new_index == no_index || !profiles[new_index]) continue;
    if (books.is_unchanged(old_index)) {
      count_calls(*profiles[new_index], pairs.after, from_unchanged);
    } else {
      for_each_call(*profiles[new_index], pairs.after[new_index],
                    [&](const bolt::call& site, std::uint32_t direct) {
                      const std::uint32_t callee = pairs.after.index_of(direct);
                      if (callee != no_index && callee != new_index)
                        from_changed[callee] += static_cast<double>(site.count);
                    });
    }
  }
  for (const function_match& match : pairs.matches) {
    const std::optional<bolt::function>& callee = profiles[match.new_index];
    const double runs = callee ? entries_from_others(*callee) : 0;
    const double added = from_changed[match.new_index] -
                         std::max(once_from_changed[match.old_index], runs - from_unchanged[match.new_index]);
    if (runs == 0 || once_from_changed[match.old_index] == 0) continue;
    if (added > added_calls::least * runs)
      books.multiply(static_cast<std::uint32_t>(match.new_index), 1 + std::min(added / runs, added_calls::most));
  }
}

}  // namespace profcore::inline v1::stale::detail
