#pragma once

#include <vector>

#include "profcore/detail/view/pairing.hpp"
#include "profcore/view/write.hpp"

namespace profcore::inline v1::view::detail {

/// A baseline's shares, in the terms of the newer view.
struct old_shares {
  std::vector<double> of_function;  ///< Empty without a baseline.
  std::vector<double> of_frame;     ///< With those of the frames below it.
  std::vector<std::uint32_t> went;  ///< The baseline's functions that have weight and no partner.
};

template <class = void>
result<old_shares> find_old_shares(const profile& viewed, const write_options& options) {
  using profcore::detail::no_index;
  if (options.baseline == nullptr) return old_shares{};
  const profile& before = *options.baseline;
  const result<std::vector<stale::function_match>> matches = pair_functions(before, viewed, options.demangle);
  if (!matches) return matches.error();
  const double total = total_weight(before);
  old_shares out{std::vector<double>(viewed.functions.size()), std::vector<double>(viewed.frames.size()), {}};
  std::vector<std::uint32_t> partner(before.functions.size(), no_index);
  for (const stale::function_match& each : *matches) {
    partner[each.old_index] = static_cast<std::uint32_t>(each.new_index);
    out.of_function[each.new_index] = share_of(before.functions[each.old_index].weight, total);
  }
  for (std::uint32_t i = 0; i < partner.size(); ++i) {
    if (partner[i] == no_index && before.functions[i].weight != 0) out.went.push_back(i);
  }

  // A frame's partner is the one of the same function under its parent's partner.
  profcore::detail::table<std::uint64_t, std::uint32_t> frame_at;
  const auto key = [](std::uint32_t parent, std::uint32_t function) {
    return std::uint64_t{parent} << 32 | function;
  };
  for (auto i = static_cast<std::uint32_t>(viewed.frames.size()); i-- > 0;)
    frame_at[key(viewed.frames[i].parent, viewed.frames[i].function)] = i;
  std::vector<std::uint32_t> frame_partner(before.frames.size(), no_index);
  for (std::size_t i = 0; i < before.frames.size(); ++i) {
    const frame& each = before.frames[i];
    if (each.parent != frame::no_parent && frame_partner[each.parent] == no_index) continue;
    const std::uint32_t* found = frame_at.find(key(
        each.parent == frame::no_parent ? frame::no_parent : frame_partner[each.parent], partner[each.function]));
    if (found != nullptr) frame_partner[i] = *found;
  }
  std::vector<double> below(before.frames.size());
  for (std::size_t i = before.frames.size(); i-- > 0;) {
    below[i] += share_of(before.frames[i].weight, total);
    if (before.frames[i].parent != frame::no_parent) below[before.frames[i].parent] += below[i];
    if (frame_partner[i] != no_index) out.of_frame[frame_partner[i]] += below[i];
  }
  return out;
}

}  // namespace profcore::inline v1::view::detail
