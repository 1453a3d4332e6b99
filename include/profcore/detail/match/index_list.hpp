#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1::detail::match {

using index_list = std::vector<std::uint32_t>;
using index_span = std::span<const std::uint32_t>;

template <class Items>
std::uint32_t size_of(const Items& items) noexcept {
  return static_cast<std::uint32_t>(items.size());
}

using key_set = std::vector<std::uint64_t>;

/// Sorts, and drops repeats.
template <class T>
void make_set(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

template <class Set, class T>
bool contains(const Set& sorted, T item) noexcept {
  return std::binary_search(sorted.begin(), sorted.end(), item);
}

/// Calls `visit(item)` for each item of both sets, in time that follows the smaller, unlike
/// `std::set_intersection`.
template <class Set, class Visit>
void for_each_shared(const Set& a, const Set& b, Visit visit) {
  if (a.size() > b.size()) return for_each_shared(b, a, visit);
  const bool is_lopsided = a.size() * 8 < b.size();
  std::size_t next = 0;
  for (const auto item : a) {
    while (!is_lopsided && next < b.size() && b[next] < item) ++next;
    if (is_lopsided ? contains(b, item) : next < b.size() && b[next] == item) visit(item);
  }
}

/// The numbers below `size`, each after those that it leads to, as far as cycles allow. `next(item, n)` is the nth
/// that an item leads to, and `no_index` after the last.
template <class Next>
index_list postorder(std::uint32_t size, Next next) {
  index_list order, visits(size), stack;
  for (std::uint32_t root = 0; root < size; ++root) {
    if (visits[root] == 0) stack.push_back(root);
    while (!stack.empty()) {
      const std::uint32_t found = next(stack.back(), visits[stack.back()]++);
      if (found == no_index) {
        order.push_back(stack.back());
        stack.pop_back();
      } else if (visits[found] == 0) {
        stack.push_back(found);
      }
    }
  }
  return order;
}

/// Where each number is in an order of them all.
inline index_list ranks_of(const index_list& order) {
  index_list ranks(order.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) ranks[order[i]] = i;
  return ranks;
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

}  // namespace profcore::inline v1::detail::match
