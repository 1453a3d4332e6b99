#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/core/sort.hpp"
#include "profcore/core/table.hpp"

namespace profcore::inline v1::stale::detail {

using namespace profcore::detail;

using index_list = std::vector<std::uint32_t>;
using index_span = std::span<const std::uint32_t>;

template <class Items>
std::uint32_t size_of(const Items& items) noexcept {
  return static_cast<std::uint32_t>(items.size());
}

template <class T>
constexpr T smaller(T a, T b) noexcept {
  return b < a ? b : a;
}

template <class T>
constexpr T larger(T a, T b) noexcept {
  return a < b ? b : a;
}

/// From 0 to 1: the smaller of two sizes over the larger.
constexpr double likeness(double a, double b) noexcept { return a == b ? 1 : smaller(a, b) / larger(a, b); }

/// A key made of several values. Unlike a table's hash, it is the same in every process.
constexpr std::uint64_t mix(std::uint64_t a, std::uint64_t b) noexcept {
  return hash_words(0x452821e638d01377, a + 0x9e3779b97f4a7c15, b);
}

constexpr std::uint64_t mix(std::uint64_t key, std::string_view text) noexcept {
  for (const char c : text) key = (key ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return mix(key, text.size());
}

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

/// A binary heap that gives the least item first.
template <class T>
class min_heap {
 public:
  bool empty() const noexcept { return items_.empty(); }
  void clear() noexcept { items_.clear(); }

  void push(const T& item) {
    std::size_t hole = items_.size();
    items_.push_back(item);
    for (; hole > 0 && item < items_[(hole - 1) / 2]; hole = (hole - 1) / 2) items_[hole] = items_[(hole - 1) / 2];
    items_[hole] = item;
  }

  T pop() noexcept {
    const T least = items_.front(), last = items_.back();
    std::size_t hole = 0;
    for (std::size_t child = 1; child + 1 < items_.size(); child = 2 * hole + 1) {
      if (child + 2 < items_.size() && items_[child + 1] < items_[child]) ++child;
      if (!(items_[child] < last)) break;
      items_[std::exchange(hole, child)] = items_[child];
    }
    items_[hole] = last;
    items_.pop_back();
    return least;
  }

 private:
  std::vector<T> items_;
};

/// A possible pairing. The best sorts first, and ties go to the earlier items.
struct candidate {
  double score;
  std::uint32_t old_index, new_index;

  bool operator<(const candidate& other) const noexcept {
    if (score != other.score) return score > other.score;
    return old_index != other.old_index ? old_index < other.old_index : new_index < other.new_index;
  }
};

}  // namespace profcore::inline v1::stale::detail
