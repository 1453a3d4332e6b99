#pragma once

#include <cstdint>
#include <vector>

#include "profcore/detail/stale/bolt/graph.hpp"

namespace profcore::inline v1::stale::detail {

using call_span = std::span<const bolt::call>;

/// A block's calls, in runs of one offset.
template <class = void>
std::vector<call_span> sites_of(const bolt::block& in) {
  std::vector<call_span> sites;
  for (std::size_t first = 0, end = 0; first < in.calls.size(); first = end) {
    while (end < in.calls.size() && in.calls[end].offset == in.calls[first].offset) ++end;
    sites.push_back(call_span(in.calls).subspan(first, end - first));
  }
  return sites;
}

/// Calls `visit(old call, the described callee there or 0)`.
template <class Function, class Visit>
void for_each_call(Function& before, const bolt::function& after, Visit visit) {
  table<std::uint64_t, std::uint32_t> callees;
  for (auto& block : before.blocks) {
    const std::uint32_t index = block.calls.empty() ? no_index : find_block(after, block.id);
    callees.clear();
    for (std::size_t i = 0; index != no_index && i < after.blocks[index].calls.size(); ++i) {
      const bolt::call& site = after.blocks[index].calls[i];
      const auto known = callees.insert(site.offset);
      known.value = known.is_new && !site.is_indirect ? site.callee : 0;
    }
    for (auto& site : block.calls) visit(site, callees[site.offset]);
  }
}

/// Carries calls over, from the old build's function ids to the new one's.
template <class = void>
class call_translator {
 public:
  explicit call_translator(const bolt_pairing<>& pairs) : pairs_(pairs) {
    for (const function_match& match : pairs.matches) {
      const bolt::function &before = pairs.before.functions[match.old_index],
                           &after = pairs.after.functions[match.new_index];
      new_ids_[before.id] = after.id;
      is_same_build_ = is_same_build_ && before.id == after.id && before.hash == after.hash;
    }
  }

  /// A profile has no names for PLT stubs, but an unchanged function calls the same ones at the same places.
  void learn_stubs(const bolt::function& before, const bolt::function& after) {
    for_each_call(before, after, [&](const bolt::call& old_site, std::uint32_t callee) {
      if (callee != 0 && old_site.callee != 0 && pairs_.before.index_of(old_site.callee) == no_index) {
        new_ids_[old_site.callee] = callee;
      }
    });
  }

  /// 0 if it has none.
  std::uint32_t new_id(std::uint32_t old_id) const noexcept {
    const std::uint32_t* const found = old_id == 0 ? nullptr : new_ids_.find(old_id);
    return found != nullptr ? *found : is_same_build_ && pairs_.before.index_of(old_id) == no_index ? old_id : 0;
  }

  /// Renumbers the calls of an unchanged function. The description knows the target of a direct call.
  void renumber(bolt::function& kept, const bolt::function& after) const {
    for_each_call(kept, after, [&](bolt::call& site, std::uint32_t callee) {
      site.callee = callee != 0 && site.callee != 0 ? callee : new_id(site.callee);
      if (site.callee == 0) site.entry = 0;
    });
  }

  /// Divides an indirect call's count among its old targets in their old proportions, and loses none of it.
  void share_among(call_span targets, const bolt::call& whole, std::vector<bolt::call>& calls) const {
    double total = 0, reached = 0;
    for (const bolt::call& target : targets) total += static_cast<double>(target.count);
    std::uint64_t given = 0;
    bolt::call unknown = whole;
    unknown.callee = 0;
    for (const bolt::call& target : targets) {
      if (target.count == 0) continue;
      reached += static_cast<double>(target.count);
      const std::uint64_t so_far =
          std::min(whole.count, to_count(static_cast<double>(whole.count) * (reached / total)));
      bolt::call made = whole;
      made.callee = new_id(target.callee);
      made.count = so_far - std::exchange(given, so_far);
      if (made.callee == 0 || made.count == 0) continue;
      const double miss_rate =
          std::min(1.0, static_cast<double>(target.mispredicted) / static_cast<double>(target.count));
      made.mispredicted = to_count(static_cast<double>(made.count) * miss_rate);
      unknown.count -= made.count;
      calls.push_back(made);
    }
    if (unknown.count != 0) calls.push_back(unknown);
  }

 private:
  const bolt_pairing<>& pairs_;
  table<std::uint64_t, std::uint32_t> new_ids_;
  bool is_same_build_ = true;
};

}  // namespace profcore::inline v1::stale::detail
