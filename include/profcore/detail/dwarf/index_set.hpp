#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1::binary::detail {

using namespace profcore::detail;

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
      std::uint64_t& word = words_[start + index / 64];
      if (std::exchange(word, word | std::uint64_t{1} << index % 64) != 0) return;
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

}  // namespace profcore::inline v1::binary::detail
