#pragma once

// Bytes, and the address-width policy.

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "profcore/core/config.hpp"

namespace profcore::inline v1 {

/// Bytes that someone else owns.
using byte_span = std::span<const std::byte>;

/// The address-width policy, `IntPtrT`.
template <class T>
concept address_width = std::same_as<T, std::uint32_t> || std::same_as<T, std::uint64_t>;

/// The same memory as bytes.
inline byte_span as_bytes(std::string_view text) noexcept {
  return {reinterpret_cast<const std::byte*>(text.data()), text.size()};
}

/// The same memory as text.
inline std::string_view as_text(byte_span bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

namespace detail {

template <std::unsigned_integral T>
constexpr T swap_bytes(T value) noexcept {
#if defined(__GNUC__)
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
#endif
  std::uint64_t swapped = 0;
  for (std::size_t i = 0; i < sizeof(T); ++i) swapped = swapped << 8 | (std::uint64_t{value} >> (8 * i) & 0xff);
  return static_cast<T>(swapped);
}

/// An unaligned, unchecked load.
template <std::unsigned_integral T>
T load(const void* from, std::endian order = std::endian::little) noexcept {
  T value;
  std::memcpy(&value, from, sizeof value);
  return order == std::endian::native ? value : swap_bytes(value);
}

template <std::unsigned_integral T>
void store(void* to, T value, std::endian order = std::endian::little) noexcept {
  if (order != std::endian::native) value = swap_bytes(value);
  std::memcpy(to, &value, sizeof value);
}

/// Narrows a size that is known to fit in memory.
constexpr std::size_t to_size(std::uint64_t size) noexcept { return static_cast<std::size_t>(size); }

/// The bytes that bring `size` to a multiple of `alignment`, a power of two.
constexpr std::size_t padding(std::uint64_t size, std::size_t alignment = 8) noexcept {
  return to_size((0 - size) & (alignment - 1));
}

/// Asks for memory that will be read soon. GCC deletes calls to a function that does no more, unless inlined.
PROFCORE_DETAIL_ALWAYS_INLINE void prefetch([[maybe_unused]] const void* start,
                                            [[maybe_unused]] std::size_t size = 1) noexcept {
#if defined(__GNUC__)
  const auto* const bytes = static_cast<const char*>(start);
  for (std::size_t at = 0; at < size; at += 64) __builtin_prefetch(bytes + at);
  if (size > 8) __builtin_prefetch(bytes + size - 1);
#endif
}

inline bool same_bytes(byte_span a, byte_span b) noexcept { return as_text(a) == as_text(b); }

}  // namespace detail
}  // namespace profcore::inline v1
