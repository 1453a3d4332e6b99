#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "profcore/core/bytes.hpp"
#include "profcore/detail/base/arithmetic.hpp"

namespace profcore::inline v1::detail {

constexpr std::uint64_t fold_multiply(std::uint64_t a, std::uint64_t b) noexcept {
  const wide_product product = multiply_wide(a, b);
  return product.low ^ product.high;
}

/// Varies with address-space randomization, so that an input cannot be made of keys that collide.
/// Each table keeps the seed that it was made with, since every shared library has its own.
inline std::uint64_t new_hash_seed() noexcept {
  static constexpr char anchor = 0;
  return fold_multiply(reinterpret_cast<std::uintptr_t>(&anchor) ^ 0x243f6a8885a308d3, 0x9e3779b97f4a7c15);
}

/// Hashes two words with one multiplication, for the hottest tables. The result is too regular to chain.
constexpr std::uint64_t fold_words(std::uint64_t seed, std::uint64_t a, std::uint64_t b) noexcept {
  return fold_multiply(a ^ seed, b ^ std::rotl(seed, 29) ^ 0x13198a2e03707344);
}

/// Hashes two words into `seed`. Chain it for longer keys.
constexpr std::uint64_t hash_words(std::uint64_t seed, std::uint64_t a, std::uint64_t b = 0) noexcept {
  return fold_multiply(fold_words(seed, a, b), 0x9e3779b97f4a7c15);
}

inline std::uint64_t hash_text(std::uint64_t seed, std::string_view text) noexcept {
  const char* next = text.data();
  const char* const end = next + text.size();
  const auto word = [](const char* at) { return load<std::uint64_t>(at, std::endian::native); };
  const std::uint64_t salt = std::rotl(seed, 17) ^ 0xa4093822299f31d0;
  std::uint64_t even = seed + text.size(), odd = salt;
  for (; end - next > 32; next += 32) {
    even = fold_multiply(word(next) ^ salt, word(next + 8) ^ even);
    odd = fold_multiply(word(next + 16) ^ seed, word(next + 24) ^ odd);
  }
  if (end - next > 16) even = fold_multiply(word(next) ^ salt, word(next + 8) ^ even);
  if (text.size() >= 16) return hash_words(even + odd, word(end - 16), word(end - 8));
  if (text.size() >= 8) return hash_words(even, word(next), word(end - 8));
  std::uint64_t small = 0;
  for (; next != end; ++next) small = small << 8 | static_cast<unsigned char>(*next);
  return hash_words(even, small);
}

/// A key of a table is an integer, text, or a type with `hash(seed)` and `==`.
template <class Key>
std::uint64_t hash_key(std::uint64_t seed, const Key& key) noexcept {
  if constexpr (std::integral<Key>) {
    return hash_words(seed, static_cast<std::uint64_t>(key));
  } else if constexpr (std::convertible_to<const Key&, std::string_view>) {
    return hash_text(seed, key);
  } else {
    return key.hash(seed);
  }
}

/// The most common compound key.
struct word_pair {
  std::uint64_t first = 0, second = 0;

  std::uint64_t hash(std::uint64_t seed) const noexcept { return hash_words(seed, first, second); }
  friend auto operator<=>(const word_pair&, const word_pair&) = default;
};

}  // namespace profcore::inline v1::detail
