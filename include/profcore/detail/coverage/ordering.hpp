#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/coverage/declarations.hpp"

namespace profcore::inline v1::coverage::detail {

/// The indices below `size`, stably sorted. It is compiled once, for the many sorts that are not hot.
template <class = void>
std::vector<std::uint32_t> sorted_indices(std::size_t size, function_ref<bool(std::uint32_t, std::uint32_t)> less) {
  std::vector<std::uint32_t> order(size);
  std::iota(order.begin(), order.end(), 0U);
  std::stable_sort(order.begin(), order.end(), less);
  return order;
}

template <class T, class Less>
void stable_sort_by(std::vector<T>& items, Less less) {
  if (std::is_sorted(items.begin(), items.end(), less)) return;
  std::vector<T> sorted;
  sorted.reserve(items.size());
  for (const std::uint32_t index :
       sorted_indices(items.size(), [&](std::uint32_t a, std::uint32_t b) { return less(items[a], items[b]); }))
    sorted.push_back(std::move(items[index]));
  items = std::move(sorted);
}

}  // namespace profcore::inline v1::coverage::detail
