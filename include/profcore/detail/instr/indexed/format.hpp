#pragma once

#include <cstdint>

namespace profcore::inline v1::instr::detail {

inline constexpr std::uint64_t indexed_magic = 0x8169666f72706cff;

/// The first indexed version that has each feature.
namespace indexed_since {
inline constexpr std::uint32_t counter_count = 2, value_data = 3, summary = 4, memprof = 8, binary_ids = 9,
                               traces = 10, bitmaps = 11, renumbered_bitmaps = 12, vtables = 12, heap_section = 12,
                               short_hashes = 13, packed_bitmaps = 14, uniformity = 14;
}
inline constexpr std::uint32_t oldest_written_version = 7, newest_indexed_version = 14;

/// The first LLVM release that reads a version.
constexpr unsigned release_of(std::uint32_t version) noexcept {
  return version == 7 ? 12 : version <= 12 ? version + 7 : version + 9;
}

}  // namespace profcore::inline v1::instr::detail
