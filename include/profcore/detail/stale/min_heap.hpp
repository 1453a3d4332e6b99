#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace profcore::inline v1::stale::detail {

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

}  // namespace profcore::inline v1::stale::detail
