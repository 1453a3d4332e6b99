#pragma once

// Which functions matter most.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/instr/summary.hpp"

namespace profcore::inline v1::instr {

/// The smallest count that a compiler takes as hot: that of the first cutoff from 99% on. If `figures` has no such
/// cutoff, it is `errc::invalid_argument`.
PROFCORE_API result<std::uint64_t> hot_threshold(const summary& figures);

/// Which functions `hottest` lists.
struct hot_options {
  std::size_t max_functions = SIZE_MAX;
  std::uint64_t min_count = 0;  ///< The least `max_count()` that is listed, such as `hot_threshold`.
};

/// The records in falling order of `max_count()`. Ties keep their order.
PROFCORE_API std::vector<record> hottest(std::span<const record> records, const hot_options& options = {});

}  // namespace profcore::inline v1::instr
