#pragma once

#include <cstddef>
#include <vector>

#include "profcore/detail/base/sort.hpp"

namespace profcore::inline v1::stale::detail {

using namespace profcore::detail;

/// Sorts, and drops repeats.
template <class T>
void make_set(std::vector<T>& items) {
  detail::sort(items);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (kept == 0 || items[kept - 1] != items[i]) items[kept++] = items[i];
  }
  items.resize(kept);
}

template <class Set, class T>
bool contains(const Set& sorted, T item) noexcept {
  const std::size_t at = partition_index(sorted.size(), [&](std::size_t i) { return sorted[i] < item; });
  return at < sorted.size() && sorted[at] == item;
}

/// Calls `visit(item)` for each item of both sets, in time that follows the smaller.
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

}  // namespace profcore::inline v1::stale::detail
