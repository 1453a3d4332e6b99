#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "profcore/detail/base/count_histogram.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/sample/summary_figures.hpp"

namespace profcore::inline v1::sample::detail {

using namespace profcore::detail;

/// Makes the summary of functions that have no contexts.
class summarizer {
 public:
  void add(const function& top) {
    ++functions_;
    max_head_ = std::max(max_head_, top.head);
    add_counts(top);
  }

  void add(const summarizer& other) {
    functions_ += other.functions_;
    max_head_ = std::max(max_head_, other.max_head_);
    counts_.add(other.counts_);
  }

  template <class = void>
  summary finish(std::span<const std::uint32_t> cutoffs = default_cutoffs) const {
    return {.functions = functions_,
            .counters = counts_.size(),
            .max_function_count = max_head_,
            .max_count = counts_.largest(),
            .total_count = counts_.total(),
            .cutoffs = counts_.cutoffs(cutoffs)};
  }

 private:
  void add_counts(const function& samples) {
    for (const body_line& line : samples.body) counts_.add(line.count);
    for (const function& inlinee : samples.inlinees) {
      if ((inlinee.attributes & attribute::duplicated_into_base) == 0) add_counts(inlinee);
    }
  }

  count_histogram counts_;
  std::uint64_t functions_ = 0, max_head_ = 0;
};

}  // namespace profcore::inline v1::sample::detail
