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
    figures_.max_function_count = std::max(figures_.max_function_count, each.counters[0]);
    std::uint64_t internal = figures_.max_internal_count;
    add_count(each.counters[0]);
    for (const std::uint64_t count : each.counters.subspan(1)) {
      add_count(count);
      internal = std::max(internal, count);
    }
    figures_.max_internal_count = internal;
  }

  void absorb(const summary_builder& other) {
    figures_.functions += other.figures_.functions;
    figures_.max_function_count = std::max(figures_.max_function_count, other.figures_.max_function_count);
    figures_.max_internal_count = std::max(figures_.max_internal_count, other.figures_.max_internal_count);
    for (std::size_t count = 0; count < small_.size(); ++count) small_[count] += other.small_[count];
    counts_.add(other.counts_);
  }

  /// Ends the use of this object.
  summary finish(std::span<const std::uint32_t> cutoffs) {
    for (std::size_t count = 0; count < small_.size(); ++count) counts_.add(count, small_[count]);
    figures_.counters = counts_.size();
    figures_.max_count = counts_.largest();
    figures_.total_count = counts_.total();
    figures_.cutoffs = counts_.cutoffs(cutoffs);
    return std::move(figures_);
  }

 private:
  void add_count(std::uint64_t count) {
    if (count >= small_.size()) return counts_.add(count);
    ++small_[to_size(count)];
  }

  summary figures_;
  std::vector<std::uint64_t> small_ =
      std::vector<std::uint64_t>(2048);  // Most counts are small, and need no hashing.
  count_histogram counts_;
};

}  // namespace profcore::inline v1::instr::detail
