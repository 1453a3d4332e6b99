#pragma once

// A profile's totals.

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/core/summary.hpp"
#include "profcore/detail/base/count_histogram.hpp"
#include "profcore/instr/record.hpp"

namespace profcore::inline v1::instr {

/// The figures from which a compiler tells hot code from cold. Records with pseudo counts are in none.
struct summary {
  std::uint64_t functions = 0;
  std::uint64_t counters = 0;
  std::uint64_t max_function_count = 0;  ///< The largest first counter.
  std::uint64_t max_count = 0;
  std::uint64_t max_internal_count = 0;  ///< The largest later counter.
  std::uint64_t total_count = 0;         ///< It stops at 2^64-1.
  std::vector<cutoff_entry> cutoffs = {};
};

/// The summary of `records`, with an entry for each of `cutoffs`, in rising order.
PROFCORE_API summary summarize(std::span<const record> records,
                               std::span<const std::uint32_t> cutoffs = default_cutoffs);

}  // namespace profcore::inline v1::instr
