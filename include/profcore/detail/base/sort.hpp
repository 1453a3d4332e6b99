#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"

// Every use of std::sort costs each includer about 30 ms, so the library sorts through one merge sort.

namespace profcore::inline v1::detail {

/// The indices `0..count` in stable order of `less(i, j)`. Sorted input takes linear time.
inline std::vector<std::uint32_t> sorted_order(std::size_t count,
                                               function_ref<bool(std::uint32_t, std::uint32_t)> less) {
  std::vector<std::uint32_t> order(count), left(count);
  for (std::size_t i = 0; i < count; ++i) order[i] = static_cast<std::uint32_t>(i);
  for (std::size_t width = 1; width < count; width *= 2) {
    for (std::size_t middle = width; middle < count; middle += 2 * width) {
      if (!less(order[middle], order[middle - 1])) continue;
      const std::size_t end = count - middle < width ? count : middle + width;
      std::size_t out = middle - width;
      for (std::size_t i = 0; i < width; ++i) left[i] = order[out + i];
      for (std::size_t i = 0, j = middle; i < width;) {
        order[out++] = j < end && less(order[j], left[i]) ? order[j++] : left[i++];
      }
    }
  }
  return order;
}

/// Rearranges `items` so that the new item `i` is the old item `order[i]`.
template <class T>
void permute(T* items, std::vector<std::uint32_t> order) {
  for (std::uint32_t start = 0; start < order.size(); ++start) {
    if (order[start] == start) continue;
    T held = std::move(items[start]);
    std::uint32_t hole = start;
    for (; order[hole] != start; hole = std::exchange(order[hole], hole))
      items[hole] = std::move(items[order[hole]]);
    items[hole] = std::move(held);
    order[hole] = hole;
  }
}

/// A stable sort of a vector or span. A short one is sorted without allocating.
template <class Items, class Less>
void sort(Items&& range, Less less) {
  auto* const items = range.data();
  if (range.size() > 16) {
    return permute(items, sorted_order(range.size(),
                                       [&](std::uint32_t a, std::uint32_t b) { return less(items[a], items[b]); }));
  }
  for (std::size_t i = 1; i < range.size(); ++i) {
    if (!less(items[i], items[i - 1])) continue;
    auto held = std::move(items[i]);
    std::size_t hole = i;
    for (; hole > 0 && less(held, items[hole - 1]); --hole) items[hole] = std::move(items[hole - 1]);
    items[hole] = std::move(held);
  }
}

template <class Items>
void sort(Items&& range) {
  detail::sort(range, [](const auto& a, const auto& b) { return a < b; });
}

/// The first index in `0..count` at which `is_before(i)` is false, by bisection.
template <class IsBefore>
std::size_t partition_index(std::size_t count, IsBefore is_before) {
  std::size_t first = 0;
  while (count > 0) {
    const std::size_t half = count / 2;
    const bool before = is_before(first + half);
    first = before ? first + half + 1 : first;
    count = before ? count - half - 1 : half;
  }
  return first;
}

}  // namespace profcore::inline v1::detail
