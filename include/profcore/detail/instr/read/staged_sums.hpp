#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/instr/impossible_counts.hpp"
#include "profcore/detail/instr/merge/record_table.hpp"
#include "profcore/detail/instr/read/record_store.hpp"
#include "profcore/detail/instr/read/scan_extras.hpp"

namespace profcore::inline v1::instr::detail {

/// Holds the records of one input, from any number of lanes, until the input has proved whole.
template <class = void>
class staged_sums {
 public:
  struct part {
    explicit part(lane_budget allowed) noexcept : budget(allowed) {}

    record_table<> table;
    lane_budget budget;
    impossible_counts suspects;
    bool has_bitmaps = false;
  };

  staged_sums(const limits& bounds, const lanes& threads, std::uint64_t weight) : weight_(weight) {
    while (parts_.size() < threads.size()) parts_.emplace_back(lane_budget(bounds, spent_));
  }

  /// A `lane_sink`.
  result<void> operator()(const record& each, scan_place place) {
    part& own = parts_[place.lane];
    PROFCORE_DETAIL_TRY(own.budget.charge(each));
    own.has_bitmaps |= !each.bitmap.empty();
    if (own.table.append(each, weight_) > largest_count_of_a_run && !each.has_pseudo_counts())
      own.suspects.look_at(each);
    return {};
  }

  /// The records of all lanes, which stay in this object.
  result<part*> finish() {
    for (part& each : parts_) PROFCORE_DETAIL_TRY(each.budget.check());
    part& all = parts_[0];
    for (; parts_.size() > 1; parts_.pop_back()) {
      all.table.splice(std::move(parts_.back().table));
      all.suspects.absorb(parts_.back().suspects);
      all.has_bitmaps |= parts_.back().has_bitmaps;
    }
    return &all;
  }

 private:
  std::uint64_t weight_;
  std::atomic<std::uint64_t> spent_ = 0;
  std::vector<per_lane<part>> parts_;
};

}  // namespace profcore::inline v1::instr::detail
