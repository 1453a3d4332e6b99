#pragma once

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
  std::uint64_t total_count = 0;
  std::vector<cutoff_entry> cutoffs = {};
};

namespace detail {

template <class = void>
class summary_builder {
 public:
  void add(const record& each) {
    if (each.counters.empty() || each.has_pseudo_counts()) return;
    ++figures_.functions;
    std::uint64_t* largest = &figures_.max_function_count;
    for (const std::uint64_t count : each.counters) {
      counts_.add(count);
      if (count > *largest) *largest = count;
      largest = &figures_.max_internal_count;
    }
  }

  summary finish(std::span<const std::uint32_t> cutoffs) {
    figures_.counters = counts_.size();
    figures_.max_count = counts_.largest();
    figures_.total_count = counts_.total();
    figures_.cutoffs = counts_.cutoffs(cutoffs);
    return std::move(figures_);
  }

 private:
  summary figures_;
  count_histogram counts_;
};

}  // namespace detail

template <class = void>
summary summarize(std::span<const record> records, std::span<const std::uint32_t> cutoffs = default_cutoffs) {
  detail::summary_builder<> builder;
  for (const record& each : records) builder.add(each);
  return builder.finish(cutoffs);
}

}  // namespace profcore::inline v1::instr
