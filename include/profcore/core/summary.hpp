#pragma once

// The entries of a profile's detailed summary.

#include <cstdint>

#include "profcore/core/config.hpp"

namespace profcore::inline v1 {

/// The `num_counts` largest counts, none below `min_count`, make up `cutoff` millionths of the total.
struct cutoff_entry {
  std::uint32_t cutoff = 0;
  std::uint64_t min_count = 0;
  std::uint64_t num_counts = 0;

  friend bool operator==(const cutoff_entry&, const cutoff_entry&) = default;
};

/// The shares, in millionths, that LLVM's summaries have.
inline constexpr std::uint32_t default_cutoffs[] = {10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
                                                    800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};

}  // namespace profcore::inline v1
