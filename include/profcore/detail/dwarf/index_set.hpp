#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1::binary::detail {

using namespace profcore::detail;

/// A set of the numbers below a bound, as bits. With `std::set`, reading the scopes of functions takes a fifth
/// longer.
class index_set {
 public:
  explicit index_set(std::size_t bound) : bits_(bound / 64 + 1), used_words_(bound / 4096 + 1) {}

  void insert(std::uint32_t index) noexcept {
    bits_[index / 64] |= std::uint64_t{1} << index % 64;
    used_words_[index / 4096] |= std::uint64_t{1} << index / 64 % 64;
  }

  /// The largest member that is not above `index`, or `no_index`.
  std::uint32_t last_up_to(std::uint32_t index) const noexcept {
    if (const std::uint64_t near = bits_[index / 64] << (63 - index % 64))
      return index - static_cast<std::uint32_t>(std::countl_zero(near));
    std::uint32_t group = index / 4096;
    std::uint64_t words = used_words_[group] & ((std::uint64_t{1} << index / 64 % 64) - 1);
    while (words == 0 && group > 0) words = used_words_[--group];
    if (words == 0) return no_index;
    const std::uint32_t word = group * 64 + highest(words);
    return word * 64 + highest(bits_[word]);
  }

 private:
  static std::uint32_t highest(std::uint64_t bits) noexcept {
    return 63 - static_cast<std::uint32_t>(std::countl_zero(bits));
  }

  std::vector<std::uint64_t> bits_, used_words_;
};

}  // namespace profcore::inline v1::binary::detail
