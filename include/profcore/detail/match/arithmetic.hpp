#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "profcore/detail/base/hash.hpp"

namespace profcore::inline v1::detail::match {

/// From 0 to 1: the smaller of two sizes over the larger.
constexpr double likeness(double a, double b) noexcept { return a == b ? 1 : std::min(a, b) / std::max(a, b); }

/// Rounds to a count, and stops at the largest.
constexpr std::uint64_t to_count(double value) noexcept {
  return value < 0x1p64 ? static_cast<std::uint64_t>(value < 0x1p52 ? value + 0.5 : value) : max_u64;
}

/// A key made of several values. Unlike a table's hash, it is the same in every process.
constexpr std::uint64_t mix(std::uint64_t a, std::uint64_t b) noexcept {
  return hash_words(0x452821e638d01377, a + 0x9e3779b97f4a7c15, b);
}

constexpr std::uint64_t mix(std::uint64_t key, std::string_view text) noexcept {
  for (const char c : text) key = (key ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return mix(key, text.size());
}

}  // namespace profcore::inline v1::detail::match
