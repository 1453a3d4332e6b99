#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/core/summary.hpp"
#include "profcore/sample/layout.hpp"
#include "profcore/sample/profile.hpp"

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

/// The largest count of a body line in the function or its inlinees.
inline std::uint64_t max_count(const function& samples) noexcept {
  std::uint64_t largest = 0;
  detail::walk(samples, [&](const function& each) {
    for (const body_line& line : each.body) largest = line.count > largest ? line.count : largest;
  });
  return largest;
}

namespace detail {

template <class = void>
void add_counts(count_histogram& counts, const function& samples) {
  for (const body_line& line : samples.body) counts.add(line.count);
  for (const function& inlinee : samples.inlinees) {
    if ((inlinee.attributes & attribute::duplicated_into_base) == 0) add_counts(counts, inlinee);
  }
}

}  // namespace detail

/// The contexts of a function are summed first, and inlinees that are duplicated into their base count once.
template <class = void>
summary summarize(const profile& samples, std::span<const std::uint32_t> cutoffs = default_cutoffs) {
  if (detail::has_contexts(samples)) {
    profile flat{.kind = samples.kind, .functions = samples.functions};
    flatten(flat);
    return summarize(flat, cutoffs);
  }
  detail::count_histogram counts;
  std::uint64_t max_head = 0;
  for (const function& each : samples.functions) {
    detail::add_counts(counts, each);
    if (each.head > max_head) max_head = each.head;
  }
  return {.functions = samples.functions.size(),
          .counters = counts.size(),
          .max_function_count = max_head,
          .max_count = counts.largest(),
          .total_count = counts.total(),
          .cutoffs = counts.cutoffs(cutoffs)};
}

}  // namespace profcore::inline v1::sample
