#pragma once

#include <cstdint>

namespace profcore::inline v1::detail {

inline constexpr std::uint64_t max_u64 = ~std::uint64_t{0};

struct wide_product {
  std::uint64_t low, high;
};

constexpr wide_product multiply_wide(std::uint64_t a, std::uint64_t b) noexcept {
#if defined(__SIZEOF_INT128__)
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return {static_cast<std::uint64_t>(product), static_cast<std::uint64_t>(product >> 64)};
#else
  constexpr std::uint64_t half = 0xffffffff;
  const std::uint64_t low = (a & half) * (b & half);
  const std::uint64_t left = (a >> 32) * (b & half) + (low >> 32);
  const std::uint64_t right = (a & half) * (b >> 32) + (left & half);
  return {right << 32 | (low & half), (a >> 32) * (b >> 32) + (left >> 32) + (right >> 32)};
#endif
}

constexpr std::uint64_t saturating_add(std::uint64_t a, std::uint64_t b) noexcept {
  return a + b < a ? max_u64 : a + b;
}

constexpr std::uint64_t saturating_multiply(std::uint64_t a, std::uint64_t b) noexcept {
  const wide_product product = multiply_wide(a, b);
  return product.high != 0 ? max_u64 : product.low;
}

/// `total += count * weight`, stopping at 2^64-1. Returns whether it had to stop.
constexpr bool add_weighted(std::uint64_t& total, std::uint64_t count, std::uint64_t weight) noexcept {
  const wide_product product = multiply_wide(count, weight);
  const bool overflow = product.high != 0 || total + product.low < total;
  total = overflow ? max_u64 : total + product.low;
  return overflow;
}

/// `total * parts / 1,000,000`, rounded down, for `parts` up to a million.
constexpr std::uint64_t millionths(std::uint64_t total, std::uint32_t parts) noexcept {
  constexpr std::uint64_t million = 1'000'000;
  return total / million * parts + total % million * parts / million;
}

}  // namespace profcore::inline v1::detail
