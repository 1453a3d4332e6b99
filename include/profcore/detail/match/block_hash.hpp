#pragma once

#include <cstdint>

namespace profcore::inline v1::detail::match {

/// What a block looks like, in five short fields, laid out as in BOLT. The loose hash is of its set of operations,
/// the strict one of its whole instructions, and the last two are of its neighbours' loose hashes. 0 is unknown.
struct block_hash {
  std::uint64_t bits = 0;

  constexpr std::uint16_t offset() const noexcept { return static_cast<std::uint16_t>(bits); }
  constexpr std::uint64_t loose() const noexcept { return bits >> 16 & 0xffff; }
  /// With the loose hash, which a strict match implies.
  constexpr std::uint64_t strict() const noexcept { return bits >> 16 & 0xffffffff; }
  constexpr std::uint64_t predecessors() const noexcept { return bits >> 48 & 0xff; }
  constexpr std::uint64_t successors() const noexcept { return bits >> 56; }
};

}  // namespace profcore::inline v1::detail::match
