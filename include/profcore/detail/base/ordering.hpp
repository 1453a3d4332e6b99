#pragma once

// Each use of `std::sort` or `std::stable_sort` compiles to kilobytes of code. All sorts that are not hot share
// one.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"

namespace profcore::inline v1::detail {

/// The indices below `size`, stably sorted.
template <class = void>
std::vector<std::uint32_t> sorted_indices(std::size_t size, function_ref<bool(std::uint32_t, std::uint32_t)> less) {
  std::vector<std::uint32_t> order(size);
  std::iota(order.begin(), order.end(), 0U);
  std::stable_sort(order.begin(), order.end(), less);
  return order;
}

/// Moves the item at `sources[i]` to place `i`, each only once.
template <class T>
void permute(T* items, std::vector<std::uint32_t> sources) {
  for (std::uint32_t first = 0; first < sources.size(); ++first) {
    if (sources[first] == first) continue;
    T held = std::move(items[first]);
    std::uint32_t hole = first;
    for (; sources[hole] != first; hole = std::exchange(sources[hole], hole))
      items[hole] = std::move(items[sources[hole]]);
    items[hole] = std::move(held);
    sources[hole] = hole;
  }
}

/// `std::stable_sort` for a vector or a span.
template <class Items, class Less>
void stable_sort_by(Items& items, Less less) {
  if (std::is_sorted(items.begin(), items.end(), less)) return;
  permute(items.data(),
          sorted_indices(items.size(), [&](std::uint32_t a, std::uint32_t b) { return less(items[a], items[b]); }));
}

}  // namespace profcore::inline v1::detail
