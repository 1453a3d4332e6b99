#pragma once

#include <vector>

#include "profcore/detail/base/path_tree.hpp"
#include "profcore/detail/view/pairing.hpp"

namespace profcore::inline v1::view::detail {

/// The frames of a view and of its baseline as one tree.
struct joint_frames {
  /// Those of the view, and then those that only the baseline has. `frame::function` is the index of a pair.
  std::vector<frame> frames;
  std::vector<std::uint64_t> old_weights;
};

/// An old frame joins the one of the same function under its parent's partner. That may be a call where the old one
/// was inlined, or the reverse, but only if there is no frame of its own kind.
template <class = void>
joint_frames join_frames(const profile& before, const profile& after, const std::vector<function_pair>& pairs) {
  using profcore::detail::no_index;
  std::vector<std::uint32_t> pair_of(before.functions.size());
  for (std::uint32_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].was != nullptr) pair_of[static_cast<std::size_t>(pairs[i].was - before.functions.data())] = i;
  }
  const auto step = [](std::uint32_t pair, bool is_inlined) {
    return std::uint64_t{pair} << 1 | (is_inlined ? 1 : 0);
  };
  profcore::detail::path_tree<std::uint64_t, std::uint32_t> index;
  for (std::uint32_t i = 0; i < after.frames.size(); ++i) {
    const frame& each = after.frames[i];
    index[index.extend(each.parent, step(each.function, each.is_inlined))] = i;
  }
  joint_frames out{after.frames, std::vector<std::uint64_t>(after.frames.size())};
  std::vector<std::uint32_t> partners;
  for (const frame& each : before.frames) {
    const std::uint32_t parent = each.parent == frame::no_parent ? frame::no_parent : partners[each.parent];
    const std::uint32_t pair = pair_of[each.function];
    std::uint32_t found = index.find(parent, step(pair, each.is_inlined));
    if (found == no_index) found = index.find(parent, step(pair, !each.is_inlined));
    if (found == no_index) {
      found = index.extend(parent, step(pair, each.is_inlined));
      index[found] = static_cast<std::uint32_t>(out.frames.size());
      out.frames.push_back({parent, pair, 0, each.is_inlined});
      out.old_weights.push_back(0);
    }
    partners.push_back(index[found]);
    std::uint64_t& weight = out.old_weights[index[found]];
    weight = profcore::detail::saturating_add(weight, each.weight);
  }
  return out;
}

}  // namespace profcore::inline v1::view::detail
