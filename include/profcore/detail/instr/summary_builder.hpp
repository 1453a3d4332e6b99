#pragma once

#include <cstdint>
#include <span>

#include "profcore/instr/summary.hpp"

namespace profcore::inline v1::instr::detail {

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

}  // namespace profcore::inline v1::instr::detail
