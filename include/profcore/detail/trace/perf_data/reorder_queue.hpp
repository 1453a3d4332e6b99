#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/function_ref.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// Where a record is: the number of its file, and its offset there.
struct record_place {
  std::size_t file = 0;
  std::uint64_t offset = 0;
};

/// Holds records back until they can be released in order of time. Each processor has a buffer of its own, and
/// perf empties them in rounds, so a record can be older than those of the last round but not of the one before.
template <class = void>
class reorder_queue {
 public:
  using consumer = function_ref<result<void>(byte_span record, record_place place)>;

  std::uint64_t bytes_held() const noexcept { return bytes_.size() + held_.size() * sizeof(entry); }

  void push(std::uint64_t time, byte_span record, record_place place) {
    held_.push_back({time, place, bytes_.size(), record.size()});
    bytes_.put(record);
    newest_ = std::max(newest_, time);
  }

  result<void> end_round(consumer take) { return release(std::exchange(safe_time_, newest_), held_.size(), take); }
  result<void> release_older_half(consumer take) { return release(max_u64, held_.size() / 2 + 1, take); }
  result<void> release_all(consumer take) { return release(max_u64, held_.size(), take); }

 private:
  struct entry {
    std::uint64_t time;
    record_place place;
    std::size_t start, size;
  };

  result<void> release(std::uint64_t latest, std::size_t most, consumer take) {
    order_.resize(held_.size());
    std::iota(order_.begin(), order_.end(), std::size_t{0});
    const auto is_older = [&](std::size_t a, std::size_t b) { return held_[a].time < held_[b].time; };
    if (!std::is_sorted(order_.begin(), order_.end(), is_older))
      std::stable_sort(order_.begin(), order_.end(), is_older);
    for (const std::size_t i : order_) {
      if (held_[i].time > latest || most-- == 0) break;
      PROFCORE_DETAIL_TRY(
          take(bytes_.bytes().subspan(held_[i].start, std::exchange(held_[i].size, 0)), held_[i].place));
    }
    std::size_t kept = 0, end = 0;
    for (entry each : held_) {
      if (each.size == 0) continue;
      std::memmove(bytes_.data() + end, bytes_.data() + each.start, each.size);
      each.start = std::exchange(end, end + each.size);
      held_[kept++] = each;
    }
    held_.resize(kept);
    bytes_.resize(end);
    return {};
  }

  std::vector<entry> held_;
  std::vector<std::size_t> order_;
  byte_buffer bytes_;
  std::uint64_t newest_ = 0, safe_time_ = 0;
};

}  // namespace profcore::inline v1::trace::detail
