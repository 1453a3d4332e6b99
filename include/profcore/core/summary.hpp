#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/arithmetic.hpp"
#include "profcore/detail/base/sort.hpp"
#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1 {

/// The `num_counts` largest counts, none below `min_count`, make up `cutoff` millionths of the total.
struct cutoff_entry {
  std::uint32_t cutoff = 0;
  std::uint64_t min_count = 0;
  std::uint64_t num_counts = 0;

  friend bool operator==(const cutoff_entry&, const cutoff_entry&) = default;
};

inline constexpr std::uint32_t default_cutoffs[] = {10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
                                                    800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};

namespace detail {

/// How often each count occurs: all that a profile's summary needs.
class count_histogram {
 public:
  void add(std::uint64_t count) {
    ++size_;
    if (count == 0) return;
    total_ = saturating_add(total_, count);
    if (count > largest_) largest_ = count;
    ++occurrences_[count];
  }

  std::uint64_t size() const noexcept { return size_; }
  std::uint64_t total() const noexcept { return total_; }
  std::uint64_t largest() const noexcept { return largest_; }

  std::vector<cutoff_entry> cutoffs(std::span<const std::uint32_t> wanted) const {
    const auto* const groups = occurrences_.begin();
    const std::vector<std::uint32_t> falling = sorted_order(
        occurrences_.size(), [&](std::uint32_t a, std::uint32_t b) { return groups[a].key > groups[b].key; });
    std::vector<cutoff_entry> entries;
    cutoff_entry reached;
    std::uint64_t sum = 0;
    std::size_t taken = 0;
    for (const std::uint32_t i :
         sorted_order(wanted.size(), [&](std::uint32_t a, std::uint32_t b) { return wanted[a] < wanted[b]; })) {
      reached.cutoff = wanted[i];
      while (sum < millionths(total_, reached.cutoff) && taken < falling.size()) {
        const auto& group = groups[falling[taken++]];
        add_weighted(sum, group.key, group.value);
        reached.min_count = group.key;
        reached.num_counts += group.value;
      }
      entries.push_back(reached);
    }
    return entries;
  }

 private:
  table<std::uint64_t, std::uint64_t> occurrences_;
  std::uint64_t size_ = 0, total_ = 0, largest_ = 0;
};

}  // namespace detail
}  // namespace profcore::inline v1
