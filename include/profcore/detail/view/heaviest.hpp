#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/view/profile.hpp"

namespace profcore::inline v1::view::detail {

/// An item of some list, for sorting. One type for all lists keeps the sort from being compiled for each.
struct weighed {
  double weight;
  std::string_view name;
  std::size_t index;

  bool operator<(const weighed& other) const noexcept {
    if (weight != other.weight) return weight > other.weight;
    return name != other.name ? name < other.name : index < other.index;
  }
};

/// Leaves the heaviest `limit` items, in order, or all of them for 0.
template <class = void>
void keep_heaviest(std::vector<weighed>& items, std::size_t limit) {
  if (limit != 0 && limit < items.size()) {
    std::nth_element(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(limit), items.end());
    items.resize(limit);
  }
  std::sort(items.begin(), items.end());
}

constexpr double share_of(std::uint64_t weight, double total) noexcept {
  return total == 0 ? 0 : static_cast<double>(weight) / total;
}

}  // namespace profcore::inline v1::view::detail
