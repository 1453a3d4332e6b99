// The figures that sum up a sample profile.
#pragma once

#include <cstdint>
#include <vector>

#include "profcore/core/summary.hpp"

namespace profcore::inline v1::sample {

/// The cutoffs whose `min_count` LLVM takes as the least hot count and as the greatest cold one.
inline constexpr std::uint32_t hot_cutoff = 990000, cold_cutoff = 999999;

/// The figures by which a compiler tells hot from cold. The counts are those of body lines, in inlinees too.
struct summary {
  std::uint64_t functions = 0;
  std::uint64_t counters = 0;            ///< The number of body lines.
  std::uint64_t max_function_count = 0;  ///< The largest head count.
  std::uint64_t max_count = 0;
  std::uint64_t total_count = 0;
  std::vector<cutoff_entry> cutoffs = {};

  /// The `min_count` of the first cutoff that is at least `cutoff`, or 0.
  std::uint64_t threshold(std::uint32_t cutoff) const noexcept {
    for (const cutoff_entry& entry : cutoffs) {
      if (entry.cutoff >= cutoff) return entry.min_count;
    }
    return 0;
  }

  friend bool operator==(const summary&, const summary&) = default;
};

}  // namespace profcore::inline v1::sample
