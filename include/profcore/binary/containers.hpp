#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/core/sort.hpp"
#include "profcore/core/table.hpp"

namespace profcore::inline v1::binary::detail {

using namespace profcore::detail;

/// Owns one object, or none, at an address that never changes.
template <class T>
class box {
 public:
  box() = default;
  box(box&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  box& operator=(box&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~box() { delete object_; }

  template <class... Args>
  T& emplace(Args&&... args) {
    delete std::exchange(object_, new T(std::forward<Args>(args)...));
    return *object_;
  }

  explicit operator bool() const noexcept { return object_ != nullptr; }
  T& operator*() const noexcept { return *object_; }
  T* operator->() const noexcept { return object_; }

 private:
  T* object_ = nullptr;
};

/// A set of the numbers below a bound, as a tree of 64-bit words.
class index_set {
 public:
  explicit index_set(std::size_t bound) {
    std::size_t size = 0;
    for (std::size_t& start : starts_) {
      start = size;
      bound = bound / 64 + 1;
      size += bound;
    }
    words_.resize(size);
  }

  void insert(std::size_t index) noexcept {
    for (const std::size_t start : starts_) {
      words_[start + index / 64] |= std::uint64_t{1} << index % 64;
      index /= 64;
    }
  }

  void erase(std::size_t index) noexcept {
    for (const std::size_t start : starts_) {
      std::uint64_t& word = words_[start + index / 64];
      word &= ~(std::uint64_t{1} << index % 64);
      if (word != 0) return;
      index /= 64;
    }
  }

  /// The largest member that is at most `index`, or `no_index`.
  std::uint32_t last_up_to(std::size_t index) const noexcept {
    const auto highest = [](std::uint64_t word) { return static_cast<std::size_t>(63 - std::countl_zero(word)); };
    for (std::size_t level = 0;; ++level) {
      const std::uint64_t word = words_[starts_[level] + index / 64] & max_u64 >> (63 - index % 64);
      if (word != 0) {
        index = index / 64 * 64 + highest(word);
        while (level-- > 0) index = index * 64 + highest(words_[starts_[level] + index]);
        return static_cast<std::uint32_t>(index);
      }
      if (index < 64) return no_index;
      index = index / 64 - 1;
    }
  }

 private:
  std::size_t starts_[6] = {};  // Six levels span 32 bits.
  std::vector<std::uint64_t> words_;
};

/// The addresses `[begin, end)`, and the index of what they belong to.
struct address_range {
  std::uint64_t begin = 0, end = 0;
  std::uint32_t owner = 0;
};

inline constexpr auto by_begin = [](const auto& a, const auto& b) { return a.begin < b.begin; };

/// `partition_index` for questions that mostly come in order: it first tries its last answer, and the next.
class bookmark {
 public:
  template <class IsBefore>
  std::size_t partition(std::size_t count, IsBefore is_before) {
    if (last_ <= count && (last_ == 0 || is_before(last_ - 1))) {
      for (const std::size_t stop = last_ + 2; last_ < stop; ++last_) {
        if (last_ == count || !is_before(last_)) return last_;
      }
    }
    return last_ = partition_index(count, is_before);
  }

 private:
  std::size_t last_ = 0;
};

/// In `ranges`, sorted by `begin`, the last that begins at or before `address`, if it holds it. Else null.
template <class Ranges>
auto* find_range(Ranges& ranges, std::uint64_t address, bookmark& last) noexcept {
  const std::size_t later =
      last.partition(ranges.size(), [&](std::size_t i) { return ranges[i].begin <= address; });
  return later > 0 && address < ranges[later - 1].end ? &ranges[later - 1] : nullptr;
}

template <class Ranges>
auto* find_range(Ranges& ranges, std::uint64_t address) noexcept {
  bookmark none;
  return find_range(ranges, address, none);
}

}  // namespace profcore::inline v1::binary::detail
