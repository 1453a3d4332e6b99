#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/core/bytes.hpp"

namespace profcore::inline v1::detail {

/// The length of the prefix that `a` and `b` share, which is at least `known`.
inline std::size_t common_prefix(std::string_view a, std::string_view b, std::size_t known = 0) noexcept {
  const std::size_t shorter = std::min(a.size(), b.size());
  for (; known + 8 <= shorter; known += 8) {
    const std::uint64_t difference = load<std::uint64_t>(a.data() + known) ^ load<std::uint64_t>(b.data() + known);
    if (difference != 0) return known + static_cast<std::size_t>(std::countr_zero(difference)) / 8;
  }
  while (known < shorter && a[known] == b[known]) ++known;
  return known;
}

struct sorted_name {
  std::uint32_t index;
  std::uint32_t shared;  ///< The length of the prefix shared with the name before it.
};

/// The stable byte order of `names`. Mangled names share long prefixes, so this merge sort remembers how
/// much of each name matches its predecessor, and never compares those bytes again.
template <class = void>
std::vector<sorted_name> sort_names(std::span<const std::string_view> names) {
  std::vector<sorted_name> order(names.size()), spare(names.size() / 2 + 1);
  for (std::size_t i = 0; i < names.size(); ++i) order[i].index = static_cast<std::uint32_t>(i);
  // The head of each run has what it shares with the name put out last, so the one that shares more is smaller.
  const auto takes_left = [&](sorted_name& left, sorted_name& right) {
    if (left.shared != right.shared) return left.shared > right.shared;
    const std::string_view a = names[left.index], b = names[right.index];
    const std::size_t shared = common_prefix(a, b, left.shared);
    const bool is_left = shared == a.size() || (shared < b.size() && as_bytes(a)[shared] < as_bytes(b)[shared]);
    (is_left ? right : left).shared = static_cast<std::uint32_t>(shared);
    return is_left;
  };
  const auto sort_run = [&](const auto& self, sorted_name* first, std::size_t size) -> void {
    if (size < 2) return;
    self(self, first, size / 2);
    self(self, first + size / 2, size - size / 2);
    std::memcpy(spare.data(), first, size / 2 * sizeof(sorted_name));
    sorted_name *left = spare.data(),
                *right = first + size / 2, *const left_end = left + size / 2, *const end = first + size;
    const bool outgrows_cache = size > 4096;
    while (left != left_end) {
      const bool is_left = right == end || takes_left(*left, *right);
      const sorted_name* const taken = is_left ? left++ : right++;
      if (outgrows_cache && (is_left ? left_end : end) - taken > 16) {
        prefetch(&names[taken[16].index]);
        prefetch(names[taken[8].index].data() + taken[8].shared);
      }
      *first++ = *taken;
    }
  };
  sort_run(sort_run, order.data(), order.size());
  return order;
}

}  // namespace profcore::inline v1::detail
