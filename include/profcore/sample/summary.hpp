// What is hot in a sample profile.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/count_histogram.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/sample/summary_figures.hpp"

namespace profcore::inline v1::sample {

/// A function with a hot line.
struct hot_function {
  const function* samples = nullptr;  ///< In the profile that was asked about.
  std::uint64_t max_count = 0;
  std::uint64_t entry_count = 0;  ///< A context's head count, or else `estimate_entry_count`.
  double percent = 0;             ///< Its total, of that of all functions.
};

/// The list of `llvm-profdata show --hot-func-list`.
struct hot_list {
  std::uint64_t threshold = 0;               ///< The least hot count.
  std::uint64_t total = 0;                   ///< Of all functions. It stops at 2^64-1.
  std::uint64_t hot_total = 0;               ///< Of the hot ones. It stops there too.
  double hot_share = 0;                      ///< From 0 to 1: the second of the first, had neither stopped.
  std::vector<hot_function> functions = {};  ///< By falling total.
};

/// The largest count of a body line in the function or its inlinees.
PROFCORE_API std::uint64_t max_count(const function& samples) noexcept;

/// The contexts of a function are summed first, and inlinees that are duplicated into their base count once.
PROFCORE_API summary summarize(const profile& samples, std::span<const std::uint32_t> cutoffs = default_cutoffs);

/// The functions that have a line whose count is at least the threshold of `hot_cutoff`.
PROFCORE_API hot_list hot_functions(const profile& samples);

}  // namespace profcore::inline v1::sample
