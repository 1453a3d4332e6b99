#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/arithmetic.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/view/profile.hpp"

namespace profcore::inline v1::view::detail {

using namespace profcore::detail;

/// For each key below `key_count`, the weight of the stacks in which some frame has it. A stack counts once,
/// however often it has the key, so recursion adds nothing. `key_of_frame` has `no_index` for a frame without a
/// key.
template <class = void>
std::vector<std::uint64_t> weights_of_stacks(std::span<const frame> frames,
                                             std::span<const std::uint32_t> key_of_frame, std::size_t key_count) {
  struct branch {
    std::uint64_t weight = 0;
    std::uint32_t first_child = no_index, next_sibling = no_index;
  };
  std::vector<branch> tree(frames.size() + 1);  // The root is last.
  for (auto i = static_cast<std::uint32_t>(frames.size()); i-- > 0;) {
    branch& parent = frames[i].parent == frame::no_parent ? tree.back() : tree[frames[i].parent];
    tree[i].weight = saturating_add(tree[i].weight, frames[i].weight);
    parent.weight = saturating_add(parent.weight, tree[i].weight);
    tree[i].next_sibling = std::exchange(parent.first_child, i);
  }
  std::vector<std::uint64_t> weights(key_count);
  std::vector<std::uint32_t> outermost(key_count, no_index);  // On the path to the frame at hand.
  for (std::uint32_t at = tree.back().first_child; at != no_index;) {
    if (const std::uint32_t key = key_of_frame[at]; key != no_index && outermost[key] == no_index) {
      outermost[key] = at;
      weights[key] = saturating_add(weights[key], tree[at].weight);
    }
    std::uint32_t next = tree[at].first_child;
    for (; next == no_index && at != frame::no_parent; at = frames[at].parent) {
      if (const std::uint32_t key = key_of_frame[at]; key != no_index && outermost[key] == at)
        outermost[key] = no_index;
      next = tree[at].next_sibling;
    }
    at = next;
  }
  return weights;
}

/// The weight of each function with all that lies under it.
template <class = void>
std::vector<std::uint64_t> total_weights(const profile& viewed) {
  std::vector<std::uint32_t> keys;
  for (const frame& each : viewed.frames) keys.push_back(each.function);
  return weights_of_stacks(viewed.frames, keys, viewed.functions.size());
}

}  // namespace profcore::inline v1::view::detail
