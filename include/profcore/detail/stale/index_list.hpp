#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1::stale::detail {

using namespace profcore::detail;

using index_list = std::vector<std::uint32_t>;
using index_span = std::span<const std::uint32_t>;

template <class Items>
std::uint32_t size_of(const Items& items) noexcept {
  return static_cast<std::uint32_t>(items.size());
}

/// The items that have each key, in the order in which they were added.
template <class Key>
class inverted_index {
 public:
  void add(const Key& key, std::uint32_t item) {
    index_list& items = lists_[key];
    if (items.empty() || items.back() != item) items.push_back(item);
  }

  index_span operator[](const Key& key) const noexcept {
    const index_list* const items = lists_.find(key);
    return items == nullptr ? index_span{} : index_span(*items);
  }

  auto begin() const noexcept { return lists_.begin(); }
  auto end() const noexcept { return lists_.end(); }

 private:
  table<Key, index_list> lists_;
};

}  // namespace profcore::inline v1::stale::detail
