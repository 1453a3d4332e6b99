// Inlining moves code between functions, so each route gets copies of the callees whose code the other may hold.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "profcore/detail/stale/bolt/routes.hpp"

namespace profcore::inline v1::stale::detail {

/// Expands the most promising calls that fit. `promise_of(step, callee)` is 0 for one to leave.
template <class Promise>
void expand_calls(bolt_route<>& side, std::size_t room, Promise promise_of) {
  std::vector<candidate> calls;
  for (std::uint32_t i = 0; i < side.steps.size(); ++i) {
    const std::uint32_t callee = side.origins[i].callee;
    if (!side.can_expand(i) || side.steps.size() + side.build[callee].blocks.size() > room) continue;
    if (const double promise = promise_of(side.steps[i], side.build[callee]); promise > 0)
      calls.push_back({promise, i, callee});
  }
  std::sort(calls.begin(), calls.end());
  for (const candidate& best : calls) {
    if (side.steps.size() + side.build.sizes[best.new_index] / 2 <= room) side.expand(best.old_index);
  }
}

constexpr std::uint64_t look_of(block_hash hash, std::uint32_t instructions) noexcept {
  return mix(hash.loose(), instructions);
}

/// From 0 to about 1: how much of a function's first blocks, and their callees, is among `looks`.
template <class = void>
double resemblance(const bolt::function& callee, const key_set& looks) noexcept {
  constexpr std::uint32_t most = 4;
  double found = 0, total = 0;
  for (const bolt::block& each : std::span(callee.blocks).first(std::min<std::size_t>(callee.blocks.size(), 64))) {
    total += std::min(each.instructions, most);
    if (contains(looks, look_of({each.hash}, each.instructions))) found += std::min(each.instructions, most);
    for (const bolt::call& site : std::span(each.calls).first(std::min<std::size_t>(each.calls.size(), 8)))
      found += site.callee != 0 && contains(looks, std::uint64_t{site.callee}) ? most : 0;
  }
  return found < copies::least_resemblance * total ? 0 : (found + 1) / (total + 2 * most);
}

inline index_list copied_callees(const route<>& in) {
  index_list callees;
  for (const route<>::step& each : in.steps) {
    if (each.inside != no_index) callees.push_back(each.callee);
  }
  make_set(callees);
  return callees;
}

/// The old route gets the callees that it calls in more places than the new one does. The new one gets those that
/// look like some of the old one, and only near copies if that called them too. Only a reshaped callee can be in
/// both.
template <class = void>
void add_copies(bolt_route<>& olds, bolt_route<>& news, std::uint64_t most_cells) {
  const auto old_size = static_cast<double>(olds.steps.size()), new_size = static_cast<double>(news.steps.size());
  const double most_growth = std::sqrt(static_cast<double>(most_cells) / (old_size * new_size));
  const auto room_of = [&](double own, double other) {
    return static_cast<std::size_t>(std::min(own * most_growth, own + copies::steps + copies::growth * other));
  };
  const std::size_t old_room = room_of(old_size, new_size), new_room = room_of(new_size, old_size);
  for (int depth = 0; depth < copies::depth; ++depth) {
    table<std::uint64_t, std::uint32_t> old_sites, new_sites;
    key_set looks;
    for (const route<>::step& each : news.steps) ++new_sites[each.callee];
    for (const route<>::step& each : olds.steps) {
      ++old_sites[each.callee];
      looks.push_back(each.kind == route<>::kind::call ? each.callee : look_of(each.hash, each.instructions));
    }
    make_set(looks);
    const index_list new_copies = copied_callees(news);
    expand_calls(olds, old_room, [&](const route<>::step& call, const bolt::function&) {
      const bool is_surplus = old_sites[call.callee] > new_sites[call.callee] && !contains(new_copies, call.callee);
      return call.is_reshaped || call.callee == 0 || is_surplus ? call.count : 0;
    });
    const index_list old_copies = copied_callees(olds);
    expand_calls(news, new_room, [&](const route<>::step& call, const bolt::function& callee) {
      const bool was_called = old_sites[call.callee] != 0;
      if (was_called && call.is_reshaped) return 1.0;
      const double alike = resemblance(callee, looks);
      return was_called && (alike < copies::near_copy || contains(old_copies, call.callee)) ? 0 : alike;
    });
  }
}

}  // namespace profcore::inline v1::stale::detail
