#pragma once

#include <cstdint>
#include <vector>

#include "profcore/detail/view/heaviest.hpp"
#include "profcore/detail/view/totals.hpp"

namespace profcore::inline v1::view::detail {

/// What is known of the way from one function to another.
struct edge {
  std::uint32_t caller = 0, callee = 0;
  std::uint64_t calls = 0, weight = 0;
};

/// The edges to and from the functions that `is_chosen`, from counted calls and from stacks.
template <class = void>
std::vector<edge> edges_around(const profile& viewed, const std::vector<bool>& is_chosen) {
  std::vector<edge> edges;
  table<std::uint64_t, std::uint32_t> index;
  const auto edge_at = [&](std::uint32_t caller, std::uint32_t callee) {
    if (!is_chosen[caller] && !is_chosen[callee]) return no_index;
    const auto [at, is_new] = index.insert(std::uint64_t{caller} << 32 | callee);
    if (is_new) at = static_cast<std::uint32_t>(edges.size()), edges.push_back({caller, callee});
    return at;
  };
  for (const call& each : viewed.calls) {
    if (const std::uint32_t at = edge_at(each.caller, each.callee); at != no_index) edges[at].calls = each.count;
  }
  std::vector<std::uint32_t> keys;
  for (const frame& each : viewed.frames) {
    const bool is_called = each.parent != frame::no_parent;
    keys.push_back(is_called ? edge_at(viewed.frames[each.parent].function, each.function) : no_index);
  }
  const std::vector<std::uint64_t> weights = weights_of_stacks(viewed.frames, keys, edges.size());
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i].weight = weights[i];
  return edges;
}

/// What edges are sorted by. Only call stacks give every edge a weight; those that they lack come last.
constexpr double rank_of(const edge& each, stack_kind stacks) noexcept {
  const auto calls = static_cast<double>(each.calls);
  if (stacks != stack_kind::calls) return calls;
  return each.weight != 0 ? static_cast<double>(each.weight) : -1 / (calls + 1);
}

}  // namespace profcore::inline v1::view::detail
