#pragma once

#include <cstdint>

namespace profcore::inline v1::stale::detail {

/// The fields of BOLT's block hash.
struct block_hash {
  std::uint64_t bits = 0;

  constexpr std::uint16_t offset() const noexcept { return static_cast<std::uint16_t>(bits); }
  constexpr std::uint64_t loose() const noexcept { return bits >> 16 & 0xffff; }
  /// With the loose hash, which a strict match implies.
  constexpr std::uint64_t strict() const noexcept { return bits >> 16 & 0xffffffff; }
  constexpr std::uint64_t predecessors() const noexcept { return bits >> 48 & 0xff; }
  constexpr std::uint64_t successors() const noexcept { return bits >> 56; }
};

}  // namespace profcore::inline v1::stale::detail
