#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/sort_names.hpp"
#include "profcore/detail/instr/record_store.hpp"
#include "profcore/detail/instr/record_table.hpp"
#include "profcore/detail/io/merge_files.hpp"

namespace profcore::inline v1::instr::detail {

/// Turns the sums of a merge into sorted records, one for each name and hash.
///
/// Of entries with different numbers of counters, the larger total wins, then the fewer counters, and real
/// counts beat pseudo counts. Entries that differ only in their bitmaps or sites have their counters
/// summed, and the part in dispute goes to the larger total in the same way.
template <class = void>
class settlement {
 public:
  using entry = record_table<>::entry;

  settlement(record_table<>& sums, record_store& out, std::vector<conflict>& conflicts) noexcept
      : sums_(sums), out_(out), conflicts_(conflicts) {}

  void run(const warning_handler& on_warning) {
    sums_.close();
    const std::vector<std::uint32_t> winners = choose_entries();
    gather_values();
    out_.records.reserve(winners.size());
    for (std::size_t i = 0; i < winners.size(); ++i) {
      if (i + 8 < winners.size()) prefetch(&sums_.entries[winners[i + 8]], sizeof(entry));
      out_.records.push_back(to_record(sums_.entries[winners[i]]));
    }
    out_.memory.counters = std::move(sums_.counters);
    out_.memory.bytes.absorb(std::move(sums_.names));

    if (!conflicts_.empty()) warn(on_warning, conflict_warning(conflicts_));
    if (overflowed_ != 0) {
      warn(on_warning, fail(errc::overflow, {"counter overflow in ", counted(overflowed_, "function"), ", such as ",
                                             quoted{first_overflowed_}, ": the counts stop at ", largest_count}));
    }
    if (sums_.values_overflowed)
      warn(on_warning, fail(errc::overflow, {"counter overflow at a value site: the counts stop at ", max_u64}));
    if (cut_sites_ != 0) {
      warn(on_warning,
           fail(errc::data_loss, {counted(cut_sites_, "value site"), " had more than ", most_values_a_site,
                                  " values; the rarest were dropped, with a total count of ", cut_total_}));
    }
  }

 private:
  using group = std::span<std::uint32_t>;

  std::vector<std::uint32_t> choose_entries() {
    std::vector<std::string_view> names;
    names.reserve(sums_.entries.size());
    for (const entry& each : sums_.entries) names.push_back(each.name);
    const std::vector<sorted_name> order = sort_names(names);
    std::vector<std::uint32_t> winners, namesakes;
    winners.reserve(order.size());
    for (std::size_t i = 0; i < order.size();) {
      namesakes.clear();
      do {
        namesakes.push_back(order[i++].index);
      } while (i < order.size() && order[i].shared == names[order[i].index].size());
      if (namesakes.size() == 1) {
        winners.push_back(namesakes[0]);
        continue;
      }
      for_each_run(
          namesakes, [](const entry& each) { return each.hash; },
          [&](group rivals) { winners.push_back(rivals.size() == 1 ? rivals[0] : resolve(rivals)); });
    }
    return winners;
  }

  /// Sorts by `key`, and visits each run of equal keys.
  void for_each_run(group all, function_ref<std::uint64_t(const entry&)> key, function_ref<void(group)> visit) {
    std::vector<word_pair> keyed(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) keyed[i] = {key(sums_.entries[all[i]]), all[i]};
    std::sort(keyed.begin(), keyed.end());
    for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
      for (; end < all.size() && keyed[end].first == keyed[first].first; ++end)
        all[end] = static_cast<std::uint32_t>(keyed[end].second);
      visit(all.subspan(first, end - first));
    }
  }

  /// The run of equal `size` with the largest `weight`. A size of 0 means absent, which is no conflict.
  group heaviest(group rivals, const char* unit, function_ref<std::uint64_t(const entry&)> size,
                 function_ref<std::uint64_t(const entry&)> weight) {
    std::vector<group> runs;
    std::vector<std::uint64_t> totals;
    std::size_t best = 0;
    for_each_run(rivals, size, [&](group run) {
      if (size(sums_.entries[run[0]]) == 0) return;
      std::uint64_t total = 0;
      for (const std::uint32_t index : run) total = saturating_add(total, weight(sums_.entries[index]));
      if (!runs.empty() && total > totals[best]) best = runs.size();
      runs.push_back(run);
      totals.push_back(total);
    });
    const auto describe = [&](group run) {
      const std::uint64_t found = size(sums_.entries[run[0]]);
      return found >> 32 != 0 ? std::string("pseudo counts") : counted(found, unit);
    };
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (i == best) continue;
      conflicts_.push_back({std::string(sums_.entries[rivals[0]].name),
                            concat({describe(runs[best]), " against ", describe(runs[i])}), totals[best],
                            totals[i]});
    }
    return runs.empty() ? group() : runs[best];
  }

  /// Makes one new entry of entries that share a name and a hash.
  std::uint32_t resolve(group rivals) {
    if (site_totals_.empty()) {
      site_totals_.resize(sums_.site_count + 1);
      for (const auto& [key, count] : sums_.values) add_weighted(site_totals_[key.site], count, 1);
    }
    const auto count_total = [&](const entry& each) {
      return each.shape.is_pseudo != 0 ? 0 : total_of(sums_.counters_of(each));
    };
    rivals = heaviest(
        rivals, "counter",
        [](const entry& each) { return std::uint64_t{each.shape.is_pseudo} << 32 | each.shape.counters; },
        count_total);
    if (rivals.size() == 1) return rivals[0];

    entry joined = sums_.entries[rivals[0]];
    joined.added = {};
    joined.first_counter = sums_.counters.size();
    sums_.counters.resize(sums_.counters.size() + joined.shape.counters);
    for (const std::uint32_t index : rivals) {
      joined.added.add(sums_.entries[index].added);
      sums_.add_counters(joined, sums_.counters_of(sums_.entries[index]).data(), 1);
    }
    joined.first_bit_byte = sums_.bits.size();
    join_bits(joined, rivals, &record_shape::bitmap_bytes, count_total);
    join_bits(joined, rivals, &record_shape::uniformity_bytes, count_total);
    joined.first_site = sums_.site_count;
    for (std::size_t kind = 0; kind < value_kind_count; ++kind) join_sites(joined, rivals, kind);
    sums_.entries.push_back(joined);
    return static_cast<std::uint32_t>(sums_.entries.size() - 1);
  }

  void join_bits(entry& joined, group rivals, std::uint32_t record_shape::* size,
                 function_ref<std::uint64_t(const entry&)> weight) {
    const bool is_bitmap = size == &record_shape::bitmap_bytes;
    const group kept = heaviest(
        rivals, is_bitmap ? "bitmap byte" : "uniformity byte", [&](const entry& each) { return each.shape.*size; },
        weight);
    joined.shape.*size = kept.empty() ? 0 : sums_.entries[kept[0]].shape.*size;
    sums_.bits.resize(sums_.bits.size() + joined.shape.*size, is_bitmap ? 0 : 0xff);
    for (const std::uint32_t index : kept) {
      const entry& from = sums_.entries[index];
      is_bitmap ? sums_.add_bitmap(joined, sums_.bitmap_of(from).data())
                : sums_.add_uniformity(joined, sums_.uniformity_of(from).data());
    }
  }

  void join_sites(entry& joined, group rivals, std::size_t kind) {
    const auto first_of = [&](const entry& each) {
      return each.first_site + (kind > 0 ? each.shape.sites[0] : 0) + (kind > 1 ? each.shape.sites[1] : 0);
    };
    const auto value_total = [&](const entry& each) {
      return total_of(std::span(site_totals_).subspan(first_of(each), each.shape.sites[kind]));
    };
    const group kept =
        heaviest(rivals, "value site", [&](const entry& each) { return each.shape.sites[kind]; }, value_total);
    joined.shape.sites[kind] = kept.empty() ? 0 : sums_.entries[kept[0]].shape.sites[kind];
    for (const std::uint32_t index : kept) {
      for (std::uint32_t i = 0; i < joined.shape.sites[kind]; ++i)
        moved_sites_[first_of(sums_.entries[index]) + i] = sums_.site_count + i;
    }
    sums_.site_count += joined.shape.sites[kind];
  }

  /// Lays the values out site by site, each site's in the order in which they were first seen.
  void gather_values() {
    for (std::size_t i = 0, size = moved_sites_.empty() ? 0 : sums_.values.size(); i < size; ++i) {
      const auto [key, count] = sums_.values.begin()[i];
      if (const std::uint32_t* site = moved_sites_.find(key.site))
        sums_.add_value({*site, key.rank, key.value}, count, 1);
    }
    site_starts_.resize(std::size_t{sums_.site_count} + 2);
    for (const auto& each : sums_.values) ++site_starts_[each.key.site + 2];
    for (std::size_t i = 2; i < site_starts_.size(); ++i) site_starts_[i] += site_starts_[i - 1];
    values_.resize(sums_.values.size());
    for (const auto& each : sums_.values) values_[site_starts_[each.key.site + 1]++] = {each.key.value, each.value};
  }

  /// The commonest values come first. Ties keep the order of a lone record, and otherwise rise by value.
  value_site to_site(std::uint32_t site, bool is_lone) {
    const value_site seen =
        value_site(values_).subspan(site_starts_[site], site_starts_[site + 1] - site_starts_[site]);
    if (seen.empty()) return {};
    falling_.resize(seen.size());
    for (std::size_t i = 0; i < seen.size(); ++i) falling_[i] = {~seen[i].count, is_lone ? i : seen[i].value};
    std::sort(falling_.begin(), falling_.end());
    const std::span<value_count> kept = out_.memory.keep(seen.first(std::min(seen.size(), most_values_a_site)));
    for (std::size_t i = 0; i < kept.size(); ++i) {
      const auto [inverse, tie] = falling_[i];
      kept[i] = {is_lone ? seen[to_size(tie)].value : tie, ~inverse};
    }
    cut_sites_ += kept.size() < seen.size() ? 1U : 0U;
    for (std::size_t i = kept.size(); i < seen.size(); ++i) add_weighted(cut_total_, ~falling_[i].first, 1);
    return kept;
  }

  record to_record(const entry& from) {
    const std::span<std::uint64_t> counters = sums_.counters_of(from);
    if (from.shape.is_pseudo == 0 && (from.added.records > 1 || from.added.weighted)) {
      bool overflowed = false;
      for (std::uint64_t& count : counters) {
        if (count <= largest_count) continue;
        count = largest_count;
        overflowed = true;
      }
      if (overflowed && overflowed_++ == 0) first_overflowed_ = from.name;
    }
    record view{from.name, from.hash, counters, {}, {}, {}, from.name_hash};
    if (from.shape.bitmap_bytes != 0) view.bitmap = out_.memory.keep<std::uint8_t>(sums_.bitmap_of(from));
    if (from.shape.uniformity_bytes != 0)
      view.uniformity = out_.memory.keep<std::uint8_t>(sums_.uniformity_of(from));
    for (std::uint32_t kind = 0, site = from.first_site; kind < value_kind_count; ++kind) {
      if (from.shape.sites[kind] == 0) continue;
      sites_.resize(from.shape.sites[kind]);
      for (value_site& each : sites_) each = to_site(site++, from.added.records == 1);
      view.sites_by_kind[kind] = out_.memory.keep<value_site>(sites_);
    }
    return view;
  }

  record_table<>& sums_;
  record_store& out_;
  std::vector<conflict>& conflicts_;
  table<std::uint32_t, std::uint32_t> moved_sites_;
  std::vector<std::uint64_t> site_totals_;
  std::vector<std::uint32_t> site_starts_;
  std::vector<value_count> values_;
  std::vector<value_site> sites_;
  std::vector<word_pair> falling_;
  std::uint64_t overflowed_ = 0, cut_sites_ = 0, cut_total_ = 0;
  std::string_view first_overflowed_;
};

}  // namespace profcore::inline v1::instr::detail
