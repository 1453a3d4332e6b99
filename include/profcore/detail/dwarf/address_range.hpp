#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1::binary::detail {

using namespace profcore::detail;

/// The addresses `[begin, end)`, and the index of what they belong to.
struct address_range {
  std::uint64_t begin = 0, end = 0;
  std::uint32_t owner = 0;
};

/// An address, and the index of what has it.
struct indexed_address {
  std::uint64_t address;
  std::uint32_t index;
};

/// Sorts by address `items` whose indices rise. It is a radix sort, with a pass for each byte that differs.
template <class = void>
void sort_addresses(std::vector<indexed_address>& items) {
  if (items.size() <= 32) {
    return std::sort(items.begin(), items.end(), [](const indexed_address& a, const indexed_address& b) {
      return a.address != b.address ? a.address < b.address : a.index < b.index;
    });
  }
  std::uint64_t differing = 0;
  for (const indexed_address& item : items) differing |= item.address ^ items[0].address;
  std::vector<indexed_address> sorted(items.size());
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if ((differing >> shift & 0xff) == 0) continue;
    std::uint32_t places[256] = {}, next = 0;
    for (const indexed_address& item : items) ++places[item.address >> shift & 0xff];
    for (std::uint32_t& place : places) next += std::exchange(place, next);
    for (const indexed_address& item : items) sorted[places[item.address >> shift & 0xff]++] = item;
    items.swap(sorted);
  }
}

/// A stable sort by the member `address`.
template <class T>
void sort_by(std::vector<T>& items, std::uint64_t T::* address) {
  if (items.size() < 2) return;
  std::vector<indexed_address> order(items.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) order[i] = {items[i].*address, i};
  sort_addresses(order);
  std::vector<T> sorted;
  sorted.reserve(items.size());
  for (const indexed_address& each : order) sorted.push_back(std::move(items[each.index]));
  items.swap(sorted);
}

/// Both ends of each range, by address. Range `i` begins at the index `2 * i` and ends at `2 * i + 1`.
template <class = void>
std::vector<indexed_address> bounds_of(std::span<const address_range> ranges) {
  std::vector<indexed_address> bounds(2 * ranges.size());
  for (std::uint32_t i = 0; i < bounds.size(); ++i)
    bounds[i] = {i % 2 == 0 ? ranges[i / 2].begin : ranges[i / 2].end, i};
  sort_addresses(bounds);
  return bounds;
}

/// `std::partition_point` for questions that mostly come in order: it first tries its last answer, and the next
/// few.
class bookmark {
 public:
  template <class Items, class IsBefore>
  std::size_t partition(const Items& items, IsBefore is_before) {
    if (last_ <= items.size() && (last_ == 0 || is_before(items[last_ - 1]))) {
      for (const std::size_t stop = last_ + 6; last_ < stop; ++last_) {
        if (last_ == items.size() || !is_before(items[last_])) return last_;
      }
    }
    return last_ = static_cast<std::size_t>(std::partition_point(items.begin(), items.end(), is_before) -
                                            items.begin());
  }

 private:
  std::size_t last_ = 0;
};

/// In `ranges`, sorted by `begin`, the last that begins at or before `address`, if it holds it. Else null.
template <class Ranges>
auto* find_range(Ranges& ranges, std::uint64_t address, bookmark& last) noexcept {
  const std::size_t later = last.partition(ranges, [&](const auto& range) { return range.begin <= address; });
  return later > 0 && address < ranges[later - 1].end ? &ranges[later - 1] : nullptr;
}

template <class Ranges>
auto* find_range(Ranges& ranges, std::uint64_t address) noexcept {
  bookmark none;
  return find_range(ranges, address, none);
}

}  // namespace profcore::inline v1::binary::detail
