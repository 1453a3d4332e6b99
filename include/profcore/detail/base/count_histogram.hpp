#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/core/summary.hpp"
#include "profcore/detail/base/arithmetic.hpp"
#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1::detail {

/// How often each count occurs: all that a profile's summary needs.
class count_histogram {
 public:
  void add(std::uint64_t count, std::uint64_t times = 1) {
    size_ += times;
    if (count == 0 || times == 0) return;
    add_weighted(total_, count, times);
    largest_ = std::max(largest_, count);
    occurrences_[count] += times;
  }

  void add(const count_histogram& other) {
    size_ += other.size_;
    total_ = saturating_add(total_, other.total_);
    largest_ = std::max(largest_, other.largest_);
    for (const auto& [count, times] : other.occurrences_) occurrences_[count] += times;
  }

  std::uint64_t size() const noexcept { return size_; }
  std::uint64_t total() const noexcept { return total_; }
  std::uint64_t largest() const noexcept { return largest_; }

  template <class = void>
  std::vector<cutoff_entry> cutoffs(std::span<const std::uint32_t> wanted) const {
    std::vector<std::uint64_t> counts, shares(wanted.begin(), wanted.end());
    for (const auto& group : occurrences_) counts.push_back(group.key);
    std::sort(counts.begin(), counts.end());
    std::sort(shares.begin(), shares.end());
    std::vector<cutoff_entry> entries;
    cutoff_entry reached;
    std::uint64_t sum = 0;
    for (const std::uint64_t share : shares) {
      reached.cutoff = static_cast<std::uint32_t>(share);
      for (; sum < millionths(total_, reached.cutoff) && !counts.empty(); counts.pop_back()) {
        const std::uint64_t times = *occurrences_.find(counts.back());
        add_weighted(sum, counts.back(), times);
        reached.min_count = counts.back();
        reached.num_counts += times;
      }
      entries.push_back(reached);
    }
    return entries;
  }

 private:
  table<std::uint64_t, std::uint64_t> occurrences_;
  std::uint64_t size_ = 0, total_ = 0, largest_ = 0;
};

}  // namespace profcore::inline v1::detail
