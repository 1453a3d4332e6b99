#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "profcore/detail/base/sort_names.hpp"
#include "profcore/detail/instr/lanes.hpp"
#include "profcore/detail/instr/merge/record_table.hpp"
#include "profcore/detail/instr/merge/split_paths.hpp"
#include "profcore/detail/io/conflict_warning.hpp"

namespace profcore::inline v1::instr::detail {

/// Makes one sum of those that share a name and a hash.
///
/// Of sums with different numbers of counters, the larger total wins, then the fewer counters, and real
/// counts beat pseudo counts. Sums that differ only in their bitmaps or sites have their counters
/// added, and the part in dispute goes to the larger total in the same way.
template <class = void>
class arbiter {
 public:
  using group = std::span<function_sum*>;

  record_table<> winners;
  std::vector<conflict> conflicts;

  /// Adds to `winners` one sum for each name and hash, in their order.
  void settle(group sums) {
    const auto key = [](const function_sum* each) { return std::tie(each->name, each->hash); };
    std::sort(sums.begin(), sums.end(),
              [&](const function_sum* a, const function_sum* b) { return key(a) < key(b); });
    for (std::size_t first = 0, end = 0; first < sums.size(); first = end) {
      for (++end; end < sums.size() && key(sums[end]) == key(sums[first]);) ++end;
      winners.sums.push_back(&join(sums.subspan(first, end - first)));
    }
  }

 private:
  using measure = function_ref<std::uint64_t(function_sum&)>;

  function_sum& join(group rivals) {
    function_sum& first = *rivals[0];
    const auto differs = [&](function_sum* each) { return each->shape() != first.shape(); };
    if (std::any_of(rivals.begin() + 1, rivals.end(), differs)) return resolve(rivals);
    for (function_sum* const each : rivals.subspan(1)) winners.add(first, each->view(), 1, each->added);
    return first;
  }

  /// Those of equal `size` with the largest `weight`. A size of 0 means absent, which is no conflict.
  sum_list heaviest(group rivals, const char* unit, measure size, measure weight) {
    struct run {
      std::uint64_t size = 0, total = 0;
      sum_list members = {};
    };
    std::vector<word_pair> by_size;
    for (std::size_t i = 0; i < rivals.size(); ++i) by_size.push_back({size(*rivals[i]), i});
    std::sort(by_size.begin(), by_size.end());
    std::vector<run> runs;
    for (const auto& [found, i] : by_size) {
      if (found == 0) continue;
      if (runs.empty() || runs.back().size != found) runs.push_back({found});
      runs.back().members.push_back(rivals[to_size(i)]);
      runs.back().total = saturating_add(runs.back().total, weight(*runs.back().members.back()));
    }
    if (runs.empty()) return {};
    run& best =
        *std::max_element(runs.begin(), runs.end(), [](const run& a, const run& b) { return a.total < b.total; });
    const auto describe = [&](const run& each) {
      return each.size >> 32 != 0 ? std::string("pseudo counts") : counted(each.size, unit);
    };
    for (const run& each : runs) {
      if (&each != &best)
        conflicts.push_back({std::string(rivals[0]->name), concat({describe(best), " against ", describe(each)}),
                             best.total, each.total});
    }
    return std::move(best.members);
  }

  PROFCORE_DETAIL_COLD function_sum& resolve(group all) {
    const auto count_total = [](function_sum& each) { return each.is_pseudo ? 0 : total_of(each.counters()); };
    sum_list rivals = heaviest(
        all, "counter", [](function_sum& each) { return std::uint64_t{each.is_pseudo} << 32 | each.counter_count; },
        count_total);
    if (rivals.size() == 1) return *rivals[0];
    const sum_list bitmaps =
        heaviest(rivals, "bitmap byte", [](function_sum& each) { return each.bitmap().size(); }, count_total);
    const sum_list uniform = heaviest(
        rivals, "uniformity byte", [](function_sum& each) { return each.uniformity().size(); }, count_total);
    record_shape shape = rivals[0]->shape();
    shape.bitmap_bytes = bitmaps.empty() ? 0 : bitmaps[0]->shape().bitmap_bytes;
    shape.uniformity_bytes = uniform.empty() ? 0 : uniform[0]->shape().uniformity_bytes;
    sum_list valued[value_kind_count];
    for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
      valued[kind] = heaviest(
          rivals, "value site", [&](function_sum& each) { return each.sites(kind).size(); },
          [&](function_sum& each) { return value_total(each.sites(kind)); });
      shape.sites[kind] = valued[kind].empty() ? 0 : valued[kind][0]->shape().sites[kind];
    }

    function_sum& joined = winners.memory.make(rivals[0]->name, rivals[0]->name_hash, rivals[0]->hash, shape);
    for (function_sum* const each : rivals) {
      joined.added.add(each->added);
      joined.add_counters(each->counters().data(), 1);
    }
    for (function_sum* const each : bitmaps) joined.add_bitmap(each->bitmap().data());
    for (function_sum* const each : uniform) joined.add_uniformity(each->uniformity().data());
    for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
      for (function_sum* const each : valued[kind]) {
        for (std::size_t i = 0; i < shape.sites[kind]; ++i)
          winners.add_site(joined.sites(kind)[i], each->sites(kind)[i], 1);
      }
    }
    return joined;
  }

  static std::uint64_t value_total(std::span<const value_site> sites) noexcept {
    std::uint64_t total = 0;
    for (const value_site site : sites) {
      for (const value_count& each : site) total = saturating_add(total, each.count);
    }
    return total;
  }
};

/// Brings sums into the range of the formats, and keeps what there is to say of that.
template <class = void>
class trimmer {
 public:
  static bool may_change(const function_sum& sum) noexcept {
    return sum.added.records > 1 || sum.added.weighted || sum.has_extras;
  }

  void trim(function_sum& sum) {
    if (!sum.is_pseudo && (sum.added.records > 1 || sum.added.weighted)) trim_counters(sum);
    for (value_site& site : sum.sites()) trim_site(site, sum.added.records == 1);
  }

  void absorb(const trimmer& other) noexcept {
    if (other.overflowed_ != 0) count_overflows(other.overflowed_, other.example_);
    cut_sites_ += other.cut_sites_;
    cut_total_ = saturating_add(cut_total_, other.cut_total_);
  }

  void tell(const warning_handler& on_warning, bool values_overflowed) const {
    if (overflowed_ != 0) {
      warn(on_warning, fail(errc::overflow, {"counter overflow in ", counted(overflowed_, "function"), ", such as ",
                                             quoted{example_}, ": the counts stop at ", largest_count}));
    }
    if (values_overflowed)
      warn(on_warning, fail(errc::overflow, {"counter overflow at a value site: the counts stop at ", max_u64}));
    if (cut_sites_ != 0) {
      warn(on_warning,
           fail(errc::data_loss, {counted(cut_sites_, "value site"), " had more than ", most_values_a_site,
                                  " values; the rarest were dropped, with a total count of ", cut_total_}));
    }
  }

 private:
  void count_overflows(std::uint64_t more, std::string_view name) noexcept {
    example_ = overflowed_ == 0 ? name : std::min(example_, name);
    overflowed_ += more;
  }

  void trim_counters(function_sum& sum) noexcept {
    bool overflowed = false;
    for (std::uint64_t& count : sum.counters()) {
      if (count <= largest_count) continue;
      count = largest_count;
      overflowed = true;
    }
    if (overflowed) count_overflows(1, sum.name);
  }

  /// The commonest values come first. Ties keep the order of a lone record, and otherwise rise by value.
  void trim_site(value_site& site, bool is_lone) {
    if (site.size() < 2) return;
    seen_.assign(site.begin(), site.end());
    falling_.resize(site.size());
    for (std::size_t i = 0; i < site.size(); ++i) falling_[i] = {~site[i].count, is_lone ? i : site[i].value};
    std::sort(falling_.begin(), falling_.end());
    for (std::size_t i = 0; i < site.size(); ++i) {
      const auto [inverse, tie] = falling_[i];
      editable(site)[i] = {is_lone ? seen_[to_size(tie)].value : tie, ~inverse};
    }
    if (site.size() <= most_values_a_site) return;
    ++cut_sites_;
    for (const value_count& each : site.subspan(most_values_a_site)) add_weighted(cut_total_, each.count, 1);
    site = site.first(most_values_a_site);
  }

  std::vector<value_count> seen_;
  std::vector<word_pair> falling_;
  std::uint64_t overflowed_ = 0, cut_sites_ = 0, cut_total_ = 0;
  std::string_view example_;
};

/// Leaves a table with one sum for each name and hash. Namesakes are then adjacent and in the order of their
/// hashes; names are in no order. Nothing can be added afterwards.
template <class = void>
class settlement {
 public:
  settlement(record_table<>& table, executor_ref threads) noexcept
      : table_(table), threads_(threads, table.sums.size()) {}

  /// Returns the conflicts, in order of name.
  std::vector<conflict> run(const warning_handler& on_warning) {
    table_.close();
    std::vector<conflict> conflicts = join_namesakes();
    if (!conflicts.empty()) warn(on_warning, conflict_warning(conflicts));

    const std::span<function_sum* const> rough = std::span(table_.sums).subspan(seen_.is_rough ? 0 : lone_sums_);
    std::vector<per_lane<trimmer<>>> trimmers(threads_.size());
    threads_.for_slices(rough.size(), [&](std::size_t lane, std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i) trimmers[lane].trim(in_turn(rough, i));
    });
    for (; trimmers.size() > 1; trimmers.pop_back()) trimmers[0].absorb(trimmers.back());
    trimmers[0].tell(on_warning, table_.values_overflowed);
    if (seen_.paths.has_both()) warn_of_split_paths(table_.sums, on_warning);
    return conflicts;
  }

 private:
  using item = key_buckets<>::item;

  /// What the first pass notes, which may spare a second.
  struct findings {
    path_kinds paths;
    bool is_rough = false;
  };

  key_buckets<> by_name_hash() {
    large_vector<std::uint32_t> keys(table_.sums.size());
    std::vector<per_lane<findings>> found(threads_.size());
    threads_.for_slices(keys.size(), [&](std::size_t lane, std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i) {
        if (i + 8 < end) prefetch(table_.sums[i + 8]->name.data());
        const function_sum& sum = in_turn(table_.sums, i);
        keys[i] = static_cast<std::uint32_t>(sum.name_hash);
        found[lane].paths.look_at(sum.name);
        found[lane].is_rough |= trimmer<>::may_change(sum);
      }
    });
    for (const findings& each : found) {
      seen_.paths.absorb(each.paths);
      seen_.is_rough |= each.is_rough;
    }
    return {keys, std::bit_ceil(keys.size()), threads_};
  }

  std::vector<conflict> join_namesakes() {
    key_buckets<> buckets = by_name_hash();
    std::vector<per_lane<arbiter<>>> arbiters(threads_.size());
    threads_.for_slices(buckets.size(), [&](std::size_t lane, std::size_t first, std::size_t end) {
      join_in(buckets.between(first, end), buckets.size(), arbiters[lane]);
    });
    std::erase(table_.sums, nullptr);
    lone_sums_ = table_.sums.size();
    std::vector<conflict> found, sorted;
    for (arbiter<>& each : arbiters) {
      table_.splice(std::move(each.winners));
      for (conflict& one : each.conflicts) found.push_back(std::move(one));
    }
    std::vector<std::string_view> names;
    for (const conflict& each : found) names.emplace_back(each.function);
    for (const std::uint32_t each : sort_names(names)) sorted.push_back(std::move(found[each]));
    return sorted;
  }

  /// Takes the sums that share their key out of the table, and hands them to `judge`.
  void join_in(std::span<item> items, std::size_t bucket_count, arbiter<>& judge) {
    // Buckets are tiny, so one pass of insertion sorts them all. A crowded one is left to the standard sort.
    const auto rank = [shift = std::countr_zero(bucket_count)](item each) { return std::rotr(each.key, shift); };
    const auto precedes = [&](item a, item b) { return rank(a) < rank(b); };
    for (std::size_t i = 1, moves = 0; i < items.size(); ++i) {
      for (std::size_t j = i; j > 0 && precedes(items[j], items[j - 1]); --j, ++moves)
        std::swap(items[j], items[j - 1]);
      if (moves <= 4 * items.size()) continue;
      std::sort(items.begin(), items.end(), precedes);
      break;
    }
    sum_list taken;
    std::vector<std::size_t> ends;
    for (std::size_t first = 0, end = 0; first < items.size(); first = end) {
      for (++end; end < items.size() && items[end].key == items[first].key;) ++end;
      if (end - first == 1) continue;
      for (const item each : items.subspan(first, end - first))
        taken.push_back(std::exchange(table_.sums[each.index], nullptr));
      ends.push_back(taken.size());
    }
    std::size_t first = 0;
    for (const std::size_t end : ends) {
      for (std::size_t i = first; i < end && i + 8 < taken.size(); ++i)
        prefetch(in_turn(taken, i + 8).name.data(), 128);
      judge.settle(std::span(taken).subspan(first, end - first));
      first = end;
    }
  }

  record_table<>& table_;
  lanes threads_;
  findings seen_;
  std::size_t lone_sums_ = 0;  // Those that had no namesake come first.
};

}  // namespace profcore::inline v1::instr::detail
