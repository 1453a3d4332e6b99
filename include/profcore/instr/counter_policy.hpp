#pragma once

// The widths of counters in raw profiles.

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "profcore/core/bytes.hpp"
#include "profcore/instr/record.hpp"

namespace profcore::inline v1::instr {

/// The counter policy: how wide a raw profile's counters are, and what count each stands for.
template <class C>
concept counter_policy = (C::width == 1 || C::width == 8) && requires(const std::byte* counter, std::endian order) {
  { C::load(counter, order) } -> std::same_as<std::uint64_t>;
};

/// Ordinary counters.
struct counter64 {
  static constexpr std::size_t width = 8;
  static std::uint64_t load(const std::byte* counter, std::endian order) noexcept {
    return detail::load<std::uint64_t>(counter, order);
  }
};

/// One-byte counters, which say only whether a block ran.
struct byte_coverage {
  static constexpr std::size_t width = 1;
  /// Instrumented code clears the byte, so zero means covered.
  static std::uint64_t load(const std::byte* counter, std::endian) noexcept {
    return *counter == std::byte{0} ? 1 : 0;
  }
};

}  // namespace profcore::inline v1::instr
