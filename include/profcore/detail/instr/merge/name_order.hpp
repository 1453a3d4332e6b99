#pragma once

// Ordering millions of names. A sorted sample splits them into parts, each of which fits the cache and one thread.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/sort_names.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/instr/write/record_source.hpp"

namespace profcore::inline v1::instr::detail {

/// `size` of the `count` names, evenly spread, in their order.
template <class = void>
std::vector<std::string_view> sorted_sample(std::size_t count, std::size_t size,
                                            function_ref<std::string_view(std::size_t)> name) {
  std::vector<std::string_view> sample(size), sorted;
  for (std::size_t i = 0; i < size; ++i) sample[i] = name(to_size(std::uint64_t{i} * count / size));
  for (const std::uint32_t each : sort_names(sample)) sorted.push_back(sample[each]);
  return sorted;
}

/// A stable sort.
template <class = void>
void sort_by_name(sum_list& sums, const lanes& threads) {
  constexpr std::size_t samples_a_part = 8;
  const bool is_small = sums.size() < 65536 && threads.size() == 1;
  const std::size_t parts = is_small ? 1 : std::bit_ceil(sums.size() / 4096);
  const std::vector<std::string_view> sample =
      sorted_sample(sums.size(), (parts - 1) * samples_a_part, [&](std::size_t i) { return sums[i]->name; });
  string_pool nearby;  // The bounds are read for every name, so they lie together.
  std::vector<std::string_view> bounds;
  for (std::size_t i = samples_a_part / 2; i < sample.size(); i += samples_a_part)
    bounds.push_back(nearby[nearby.intern(sample[i])]);

  large_vector<std::uint32_t> part_of(sums.size());
  threads.for_slices(sums.size(), [&](std::size_t, std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      if (i + 8 < end) prefetch(sums[i + 8]->name.data());
      part_of[i] = static_cast<std::uint32_t>(
          std::upper_bound(bounds.begin(), bounds.end(), in_turn(sums, i).name) - bounds.begin());
    }
  });
  key_buckets<> split(part_of, parts, threads);
  sum_list sorted(sums.size());
  threads.for_each(parts, [&](std::size_t, std::size_t part) {
    sum_list members;
    std::vector<std::string_view> names;
    for (const auto& item : split[part]) members.push_back(sums[item.index]);
    for (std::size_t i = 0; i < members.size(); ++i)
      prefetch(names.emplace_back(in_turn(members, i).name).data(), 64);
    std::size_t next = split.start_of(part);
    for (const std::uint32_t each : sort_names(names)) sorted[next++] = members[each];
  });
  sums = std::move(sorted);
}

/// For each of distinct names, how many of the rising `ranks` are above its own rank in their order. It compares
/// about four times a name where the ranks double from one to the next, and so far less often than a sort.
template <class = void>
class rank_counter {
 public:
  rank_counter(const record_source& source, std::span<const name_group> groups,
               std::span<const std::size_t> ranks) noexcept
      : source_(source), groups_(groups), ranks_(ranks) {}

  large_vector<std::uint8_t> count(const lanes& threads) {
    const std::vector<std::string_view> bounds = bounds_around_ranks();
    large_vector<std::uint32_t> part_of(groups_.size());
    threads.for_slices(groups_.size(), [&](std::size_t, std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i) {
        source_.look_ahead(groups_[i].first);
        if (i + 8 < end) prefetch(name(i + 8).data());
        const std::string_view own = name(i);
        std::size_t part = bounds.size();
        while (part > 0 && own < bounds[part - 1]) --part;
        part_of[i] = static_cast<std::uint32_t>(part);
      }
    });
    key_buckets<> split(part_of, std::bit_ceil(bounds.size() + 1), threads);
    above_.resize(groups_.size());
    threads.for_each(split.size(), [&](std::size_t, std::size_t i) {
      const std::size_t part = split.size() - 1 - i;  // The largest first.
      count_in(split[part], split.start_of(part));
    });
    return std::move(above_);
  }

 private:
  std::string_view name(std::size_t group) const noexcept { return source_.name(groups_[group].first); }

  /// Names between which each rank most likely lies. Where it doesn't, the work is more and the result the same.
  std::vector<std::string_view> bounds_around_ranks() const {
    const auto all = static_cast<double>(groups_.size());
    const std::vector<std::string_view> sample = sorted_sample(
        groups_.size(), static_cast<std::size_t>(std::cbrt(all * all)), [&](std::size_t i) { return name(i); });
    std::vector<std::string_view> bounds;
    double reached = 0;
    for (const std::size_t rank : ranks_) {
      const double share = static_cast<double>(rank) / all, middle = share * static_cast<double>(sample.size());
      const double margin = 3 * std::sqrt(middle * (1 - share)) + 1;
      for (const double place : {middle - margin, middle + margin}) {
        if (place > reached && place < static_cast<double>(sample.size()))
          bounds.push_back(sample[static_cast<std::size_t>(reached = place)]);
      }
    }
    return bounds;
  }

  /// The part's names have the ranks from `start` on.
  void count_in(std::span<const key_buckets<>::item> part, std::size_t start) {
    auto next = std::lower_bound(ranks_.begin(), ranks_.end(), start + part.size());
    const auto ranks_above = [&] { return static_cast<std::uint8_t>(ranks_.end() - next); };
    const auto splits_part = [&] { return next != ranks_.begin() && next[-1] > start; };
    for (const auto& item : part) above_[item.index] = ranks_above();
    if (!splits_part()) return;
    std::vector<std::pair<std::string_view, std::uint32_t>> names;
    for (std::size_t i = 0; i < part.size(); ++i) {
      if (i + 16 < part.size()) prefetch(source_.address(groups_[part[i + 16].index].first), 64);
      prefetch(names.emplace_back(name(part[i].index), part[i].index).first.data());
    }
    while (splits_part()) {
      const std::size_t below = *--next - start;
      std::nth_element(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(below), names.end(),
                       [](const auto& a, const auto& b) { return a.first < b.first; });
      names.resize(below);
      for (const auto& each : names) above_[each.second] = ranks_above();
    }
  }

  const record_source& source_;
  std::span<const name_group> groups_;
  std::span<const std::size_t> ranks_;
  large_vector<std::uint8_t> above_;
};

}  // namespace profcore::inline v1::instr::detail
