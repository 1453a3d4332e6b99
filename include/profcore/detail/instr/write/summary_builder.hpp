#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/base/large_vector.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/instr/summary.hpp"

namespace profcore::inline v1::instr::detail {

/// Most counts are small, and are tallied. The others are only listed, and just those near a cutoff are sorted:
/// `count_histogram`, which hashes and sorts them all, makes `show` take a third longer. Lists that grow long
/// are hashed after all, so that memory follows the distinct counts and not the size of the file.
template <class = void>
class summary_builder {
 public:
  /// Takes a record's counters, and returns the largest, or 0 for pseudo counts.
  std::uint64_t add(std::span<const std::uint64_t> counters) {
    if (counters.empty() || counters[0] >= pseudo_warm) return 0;
    if (static_cast<std::size_t>(room_end_ - room_) < counters.size()) make_room(counters.size());
    std::uint64_t *next = room_, *const small = small_.data(), internal = 0;
    const auto note = [&](std::uint64_t count) {
      ++small[std::min(count, least_large)];
      *next = count;
      next += count >= least_large ? 1 : 0;
    };
    note(counters[0]);
    for (const std::uint64_t count : counters.subspan(1)) {
      note(count);
      internal = std::max(internal, count);
    }
    room_ = next;
    ++figures_.functions;
    figures_.max_function_count = std::max(figures_.max_function_count, counters[0]);
    figures_.max_internal_count = std::max(figures_.max_internal_count, internal);
    return std::max(internal, counters[0]);
  }

  /// Ends the use of `other`.
  void absorb(summary_builder& other) {
    figures_.functions += other.figures_.functions;
    figures_.max_function_count = std::max(figures_.max_function_count, other.figures_.max_function_count);
    figures_.max_internal_count = std::max(figures_.max_internal_count, other.figures_.max_internal_count);
    for (std::size_t count = 0; count < small_.size(); ++count) small_[count] += other.small_[count];
    close_list();
    other.close_list();
    for (large_vector<std::uint64_t>& each : other.large_) large_.push_back(std::move(each));
    for (const auto& [count, times] : other.hashed_) hashed_[count] += times;
  }

  /// Ends the use of this object.
  summary finish(std::span<const std::uint32_t> cutoffs) {
    close_list();
    std::vector<band> bands(band_of(max_u64) + 1);
    for (std::uint64_t count = 0; count < least_large; ++count)
      bands[band_of(count)].add(count, small_[to_size(count)]);
    for_each_large([&](std::uint64_t count, std::uint64_t times) { bands[band_of(count)].add(count, times); });
    for (const band& each : bands) {
      figures_.counters += each.size;
      figures_.total_count = saturating_add(figures_.total_count, each.total);
    }
    figures_.max_count = std::max(figures_.max_function_count, figures_.max_internal_count);

    std::vector<std::uint64_t> shares(cutoffs.begin(), cutoffs.end());
    std::sort(shares.begin(), shares.end());
    std::vector<std::uint8_t> has_cutoff(bands.size());
    for (const cutoff_entry& each : reach(bands, shares)) has_cutoff[band_of(each.min_count)] = 1;
    figures_.cutoffs = reach(split(bands, has_cutoff), shares);
    return std::move(figures_);
  }

 private:
  static constexpr std::uint64_t least_large = 2048;
  static constexpr std::size_t most_room = 1 << 19;

  /// Some counts that are next to each other in size.
  struct band {
    std::uint64_t least = max_u64, size = 0, total = 0;

    void add(std::uint64_t count, std::uint64_t times) noexcept {
      if (times != 0) least = std::min(least, count);
      size += times;
      add_weighted(total, count, times);
    }
  };

  /// By the seven highest bits.
  static constexpr std::size_t band_of(std::uint64_t count) noexcept {
    const auto shift = static_cast<std::size_t>(57 - std::countl_zero(count | 127));
    return 64 * shift + to_size(count >> shift);
  }

  template <class Visit>
  void for_each_large(Visit visit) const {
    for (const large_vector<std::uint64_t>& list : large_) {
      for (const std::uint64_t count : list) visit(count, std::uint64_t{1});
    }
    for (const auto& [count, times] : hashed_) visit(count, times);
  }

  /// Gives each count of the chosen bands one of its own.
  std::vector<band> split(std::span<const band> bands, std::span<const std::uint8_t> is_chosen) const {
    std::vector<word_pair> counts;  // Each with its number of times.
    for_each_large([&](std::uint64_t count, std::uint64_t times) {
      if (is_chosen[band_of(count)] != 0) counts.push_back({count, times});
    });
    std::sort(counts.begin(), counts.end());
    std::vector<band> finer(least_large);
    for (std::size_t count = 0; count < least_large; ++count) finer[count].add(count, small_[count]);
    for (std::size_t i = band_of(least_large), next = 0; i < bands.size(); ++i) {
      if (is_chosen[i] == 0 && bands[i].size != 0) finer.push_back(bands[i]);
      for (; next < counts.size() && band_of(counts[next].first) == i; ++next) {
        if (finer.back().least != counts[next].first) finer.emplace_back();
        finer.back().add(counts[next].first, counts[next].second);
      }
    }
    return finer;
  }

  /// Takes whole bands, from the largest counts down, until each share of the total is reached.
  std::vector<cutoff_entry> reach(std::span<const band> rising, std::span<const std::uint64_t> shares) const {
    std::vector<cutoff_entry> entries;
    cutoff_entry reached;
    std::uint64_t sum = 0;
    for (std::size_t left = rising.size(); const std::uint64_t share : shares) {
      reached.cutoff = static_cast<std::uint32_t>(share);
      while (sum < millionths(figures_.total_count, reached.cutoff) && left != 0) {
        const band& next = rising[--left];
        if (next.total == 0) continue;
        sum = saturating_add(sum, next.total);
        reached.min_count = next.least;
        reached.num_counts += next.size;
      }
      entries.push_back(reached);
    }
    return entries;
  }

  void close_list() {
    if (room_ != nullptr) large_.back().resize(static_cast<std::size_t>(room_ - large_.back().data()));
    room_ = room_end_ = nullptr;
  }

  PROFCORE_DETAIL_NOINLINE void make_room(std::size_t needed) {
    close_list();
    if (room_made_ >= most_room) {
      for (const large_vector<std::uint64_t>& list : std::exchange(large_, {})) {
        for (const std::uint64_t count : list) ++hashed_[count];
      }
      room_made_ = 0;
    }
    large_vector<std::uint64_t>& list = large_.emplace_back(std::max<std::size_t>(2 * needed, 4096));
    room_made_ += list.size();
    room_ = list.data();
    room_end_ = room_ + list.size();
  }

  summary figures_;
  std::vector<std::uint64_t> small_ = std::vector<std::uint64_t>(least_large + 1);  // The last is for all others.
  std::vector<large_vector<std::uint64_t>> large_;
  table<std::uint64_t, std::uint64_t> hashed_;           // How often each large count has left the lists.
  std::size_t room_made_ = 0;                            // In all lists.
  std::uint64_t *room_ = nullptr, *room_end_ = nullptr;  // What is unused of the last list.
};

}  // namespace profcore::inline v1::instr::detail
