#pragma once

// Spreading a pass over many functions across threads. A lane is one thread's share, and has state of its own.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/large_vector.hpp"
#include "profcore/detail/instr/counts.hpp"
#include "profcore/detail/io/share_out.hpp"
#include "profcore/io/executor.hpp"

namespace profcore::inline v1::instr::detail {

/// As many of an executor's threads as a number of functions is worth.
class lanes {
 public:
  lanes(executor_ref threads, std::size_t functions) noexcept
      : threads_(threads), size_(std::max<std::size_t>(std::min(functions / 4096, threads.concurrency()), 1)) {}

  std::size_t size() const noexcept { return size_; }
  executor_ref executor() const noexcept { return threads_; }

  /// Calls `job(lane, i)` for each `i` below `count`. They begin in rising order.
  template <class = void>
  void for_each(std::size_t count, function_ref<void(std::size_t, std::size_t)> job) const {
    share_out(threads_, size_, count, job);
  }

  /// Calls `job(lane, first, end)` for slices that make up the numbers below `count`.
  template <class = void>
  void for_slices(std::size_t count, function_ref<void(std::size_t, std::size_t, std::size_t)> job) const {
    constexpr std::size_t slice = 4096;
    for_each((count + slice - 1) / slice,
             [&](std::size_t lane, std::size_t i) { job(lane, i * slice, std::min(count, (i + 1) * slice)); });
  }

 private:
  executor_ref threads_;
  std::size_t size_;
};

/// A lane's state, on cache lines of its own.
template <class State>
struct alignas(128) per_lane : State {
  using State::State;
};

/// The positions of keys, grouped by their low bits in a stable way. It takes two steps, each of which stays in the
/// cache, and so linear time also for millions of keys.
template <class = void>
class key_buckets {
 public:
  struct item {
    std::uint32_t key, index;
  };

  /// `count` is a power of two.
  key_buckets(std::span<const std::uint32_t> keys, std::size_t count, const lanes& threads)
      : items_(keys.size()), starts_(count + 1), mask_(count - 1) {
    const std::size_t parts = std::min({std::bit_ceil(keys.size() / 8192), count, std::size_t{1024}});
    const std::size_t width = count / parts;
    const std::vector<std::uint32_t> ends = split(keys, parts, std::countr_zero(width), threads);
    threads.for_each(parts, [&](std::size_t, std::size_t part) {
      sort_part(part == 0 ? 0 : ends[part - 1], ends[part], std::span(starts_).subspan(part * width, width));
    });
    starts_[count] = static_cast<std::uint32_t>(keys.size());
  }

  std::size_t size() const noexcept { return mask_ + 1; }
  /// The position of a bucket's first item among all. `size()` gives their end.
  std::size_t start_of(std::size_t bucket) const noexcept { return starts_[bucket]; }
  std::span<item> between(std::size_t first, std::size_t end) noexcept {
    return std::span(items_).subspan(starts_[first], starts_[end] - starts_[first]);
  }
  std::span<item> operator[](std::size_t bucket) noexcept { return between(bucket, bucket + 1); }

 private:
  /// Returns where each part ends.
  std::vector<std::uint32_t> split(std::span<const std::uint32_t> keys, std::size_t parts, int shift,
                                   const lanes& threads) {
    const std::size_t shares = threads.size(), share_size = keys.size() / shares + 1;
    std::vector<std::vector<std::uint32_t>> next(shares);
    threads.for_each(shares, [&](std::size_t, std::size_t share) {
      std::vector<std::uint32_t> sizes(parts);
      const std::size_t end = std::min(keys.size(), (share + 1) * share_size);
      for (std::size_t i = share * share_size; i < end; ++i) ++sizes[(keys[i] & mask_) >> shift];
      next[share] = std::move(sizes);
    });
    std::uint32_t position = 0;
    for (std::size_t part = 0; part < parts; ++part) {
      for (std::vector<std::uint32_t>& share : next) share[part] = std::exchange(position, position + share[part]);
    }
    threads.for_each(shares, [&](std::size_t, std::size_t share) {
      const std::size_t end = std::min(keys.size(), (share + 1) * share_size);
      for (std::size_t i = share * share_size; i < end; ++i)
        items_[next[share][(keys[i] & mask_) >> shift]++] = {keys[i], static_cast<std::uint32_t>(i)};
    });
    return std::move(next.back());
  }

  void sort_part(std::uint32_t first, std::uint32_t end, std::span<std::uint32_t> starts) {
    const std::vector<item> part(items_.data() + first, items_.data() + end);
    const std::size_t mask = starts.size() - 1;
    std::fill(starts.begin(), starts.end(), 0);
    for (const item& each : part) ++starts[each.key & mask];
    starts[0] += first;
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (auto each = part.rbegin(); each != part.rend(); ++each) items_[--starts[each->key & mask]] = *each;
  }

  large_vector<item> items_;
  large_vector<std::uint32_t> starts_;
  std::size_t mask_;
};

}  // namespace profcore::inline v1::instr::detail
