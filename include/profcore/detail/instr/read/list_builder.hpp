#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include "profcore/detail/instr/read/record_store.hpp"
#include "profcore/detail/instr/read/scan_input.hpp"

namespace profcore::inline v1::instr::detail {

/// Remembers in which blocks lanes found the items that they keep, to put them back in the order of the file.
class file_order {
 public:
  /// The items from `first` to `end` of one lane.
  struct run {
    std::uint64_t block;
    std::size_t lane, first, end;
  };

  explicit file_order(std::size_t lane_count) : runs_(lane_count) {}

  /// Counts the lane's next item.
  void add(scan_place place) {
    std::vector<run>& own = runs_[place.lane];
    const std::size_t count = own.empty() ? 0 : own.back().end;
    if (own.empty() || own.back().block != place.block) own.push_back({place.block, place.lane, count, count});
    ++own.back().end;
  }

  template <class = void>
  std::vector<run> runs() const {
    std::vector<run> all;
    for (const std::vector<run>& each : runs_) all.insert(all.end(), each.begin(), each.end());
    std::sort(all.begin(), all.end(), [](const run& a, const run& b) { return a.block < b.block; });
    return all;
  }

 private:
  std::vector<std::vector<run>> runs_;
};

/// Builds a list from the records of a scan that its caller chooses.
template <class = void>
class list_builder {
 public:
  list_builder(const stream_ref& in, const limits& bounds, executor_ref threads)
      : extras(in, threads), order_(extras.threads.size()) {
    while (parts_.size() < extras.threads.size()) parts_.emplace_back(lane_budget(bounds, spent_));
  }

  scan_extras extras;

  result<void> keep(const record& each, scan_place place) {
    part& own = parts_[place.lane];
    PROFCORE_DETAIL_TRY(own.budget.charge(each));
    own.records.push_back(own.memory.keep(each));
    order_.add(place);
    return {};
  }

  result<void> keep_name(std::uint64_t hash, std::string_view name, scan_place place) {
    part& own = parts_[place.lane];
    PROFCORE_DETAIL_TRY(own.budget.charge(name, 2 * sizeof(std::string_view)));
    own.memory.other_names.emplace_back(hash, own.memory.copies.copy(name));
    return {};
  }

  result<record_list> finish(result<metadata> facts) {
    if (!facts) return std::move(facts).error();
    for (const std::string& name : extras.target_names) PROFCORE_DETAIL_TRY(keep_name(name_hash(name), name, {}));
    for (part& each : parts_) PROFCORE_DETAIL_TRY(each.budget.check());
    record_store store{in_order(), std::move(*facts), std::move(parts_[0].memory)};
    for (; parts_.size() > 1; parts_.pop_back()) {
      record_memory& other = parts_.back().memory;
      store.memory.copies.absorb(std::move(other.copies));
      store.memory.other_names.insert(store.memory.other_names.end(), other.other_names.begin(),
                                      other.other_names.end());
    }
    store.memory.heap = std::move(extras.heap);
    return list_access::make<record_list>(std::move(store));
  }

 private:
  struct part {
    explicit part(lane_budget allowed) noexcept : budget(allowed) {}

    lane_budget budget;
    std::vector<record> records;
    record_memory memory;
  };

  std::vector<record> in_order() {
    std::size_t count = 0;
    for (const part& each : parts_) count += each.records.size();
    if (count == parts_[0].records.size()) return std::move(parts_[0].records);
    std::vector<record> all;
    all.reserve(count);
    for (const auto& [block, lane, first, end] : order_.runs())
      all.insert(all.end(), parts_[lane].records.data() + first, parts_[lane].records.data() + end);
    return all;
  }

  std::atomic<std::uint64_t> spent_ = 0;
  std::vector<per_lane<part>> parts_;
  file_order order_;
};

}  // namespace profcore::inline v1::instr::detail
