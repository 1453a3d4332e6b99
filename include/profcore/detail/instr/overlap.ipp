#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "profcore/detail/instr/indexed/bucket_order.hpp"
#include "profcore/detail/instr/read/list_builder.hpp"
#include "profcore/detail/instr/read/read_sums.hpp"
#include "profcore/detail/instr/read/scan_input.hpp"
#include "profcore/instr/overlap.hpp"

namespace profcore::inline v1::instr {
namespace detail {

/// The totals of records. They are rounded only once, so they cannot overflow or depend on the order.
class count_totals {
 public:
  /// Returns whether there were any counts.
  PROFCORE_DETAIL_ALWAYS_INLINE bool add(std::span<const std::uint64_t> counters) noexcept {
    if (!counters.empty() && counters[0] >= pseudo_warm) return false;
    sum total = sums_[0];
    for (const std::uint64_t count : counters) total.add(count);
    return std::exchange(sums_[0], total) != total;
  }

  bool add(const record& each) noexcept {
    if (each.has_pseudo_counts()) return false;
    bool has_counts = add(each.counters);
    for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
      for (const value_site site : each.sites_by_kind[kind]) {
        for (const value_count& entry : site) {
          sums_[1 + kind].add(entry.count);
          has_counts |= entry.count != 0;
        }
      }
    }
    return has_counts;
  }

  void absorb(const count_totals& other) noexcept {
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      sums_[i].add(other.sums_[i].low);
      sums_[i].carries += other.sums_[i].carries;
    }
  }

  overlap_figures figures() const noexcept {
    return {sums_[0].value(), {sums_[1].value(), sums_[2].value(), sums_[3].value()}};
  }

 private:
  struct sum {
    std::uint64_t low, carries;

    void add(std::uint64_t count) noexcept { carries += (low += count) < count ? 1U : 0U; }
    double value() const noexcept { return static_cast<double>(carries) * 0x1p64 + static_cast<double>(low); }
    friend bool operator==(const sum&, const sum&) = default;
  };

  std::array<sum, 1 + value_kind_count> sums_ = {};
};

inline overlap_figures totals_of(const record& each) noexcept {
  count_totals totals;
  totals.add(each);
  return totals.figures();
}

inline double share_of(double part, double whole) noexcept { return whole >= 1 ? part / whole : 0; }

inline void add_shares(overlap_figures& shares, const overlap_figures& part,
                       const overlap_figures& whole = {1, {1, 1, 1}}) noexcept {
  shares.counters += share_of(part.counters, whole.counters);
  for (std::size_t kind = 0; kind < value_kind_count; ++kind)
    shares.values[kind] += share_of(part.values[kind], whole.values[kind]);
}

inline double smaller_share(std::uint64_t a, double a_total, std::uint64_t b, double b_total) noexcept {
  return std::min(share_of(static_cast<double>(a), a_total), share_of(static_cast<double>(b), b_total));
}

inline double overlap_of(std::span<const std::uint64_t> a, double a_total, std::span<const std::uint64_t> b,
                         double b_total) noexcept {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += smaller_share(a[i], a_total, b[i], b_total);
  return sum;
}

inline bool comparable(const record& a, const record& b) noexcept {
  for (const value_kind kind : value_kinds) {
    if (a.sites(kind).size() != b.sites(kind).size()) return false;
  }
  return a.counters.size() == b.counters.size();
}

/// Finds the records of a name in a source whose namesakes are adjacent. It follows the order of indexed files, so
/// that looking up all names of one takes no more than a pass.
template <class = void>
class name_index {
 public:
  /// `hashes` has the low bits of each record's name hash.
  name_index(const record_source& source, large_vector<name_group> all, large_vector<std::uint32_t> hashes,
             const lanes& threads)
      : groups(std::move(all)),
        source_(source),
        buckets_(keys(std::move(hashes)), bucket_count_for(groups.size()), threads) {}

  const large_vector<name_group> groups;

  /// The index of its group, or `no_index`.
  std::uint32_t find(const record& wanted) noexcept {
    const auto key = static_cast<std::uint32_t>(wanted.name_hash);
    const std::size_t bucket = key & (buckets_.size() - 1);
    const std::span<const key_buckets<>::item> rest = buckets_.between(bucket, buckets_.size());
    if (rest.size() > 16) prefetch(source_.address(groups[rest[16].index].first), 192);
    for (const auto& item : buckets_[bucket]) {
      if (item.key == key && source_.name(groups[item.index].first) == wanted.name) return item.index;
    }
    return no_index;
  }

 private:
  large_vector<std::uint32_t> keys(large_vector<std::uint32_t> hashes) const {
    if (groups.size() == hashes.size()) return hashes;
    for (std::size_t i = 0; i < groups.size(); ++i) hashes[i] = hashes[groups[i].first];
    hashes.resize(groups.size());
    return hashes;
  }

  const record_source& source_;
  key_buckets<> buckets_;
};

/// Shares need the total of the test profile, so its records are met first and compared later. Most have no counts,
/// and are done with when they are met.
template <class = void>
class comparison {
 public:
  /// Views of sums that the report points to are put into `memory`.
  comparison(record_source base, bool is_ir, const overlap_options& options, const lanes& threads,
             sum_arena& memory)
      : base_(base),
        base_is_ir_(is_ir),
        options_(options),
        memory_(memory),
        names_(index_base(threads)),
        is_in_test_(names_.groups.size()) {}

  /// What a lane has met.
  struct tally {
    count_totals totals;
    std::uint64_t without_counts = 0;
  };

  /// For a record that has to be compared, the index of its name in the base, or `no_index`. Lanes may call it at
  /// once.
  std::optional<std::uint32_t> meet(const record& each, bool is_ir, tally& own) noexcept {
    if (!is_counted(is_ir, each)) return std::nullopt;
    const std::uint32_t name = names_.find(each);
    if (name != no_index) is_in_test_[name].store(true, std::memory_order_relaxed);
    const bool has_counts = core_of(each).has_extras ? own.totals.add(each) : own.totals.add(each.counters);
    if (name == no_index || has_counts) return name;
    ++own.without_counts;
    return std::nullopt;
  }

  /// The base's copy of a name that `meet` found.
  std::string_view name_in_base(std::uint32_t name) const noexcept { return base_.name(names_.groups[name].first); }

  /// Between the last `meet` and the first `compare`.
  void close_test(const tally& all) noexcept {
    report_.test_total = all.totals.figures();
    report_.shared_functions = all.without_counts;
  }

  /// The overlap of a record that has only counters, and a partner like it. Lanes may call it at once.
  std::optional<double> weigh(const record_core& each, std::uint32_t name) const noexcept {
    if (name == no_index || each.has_extras) return std::nullopt;
    const record_core partner = base_.core(find_hash(names_.groups[name], each.hash));
    if (partner.hash != each.hash || partner.has_extras || partner.counters.size() != each.counters.size() ||
        partner.counters[0] >= pseudo_warm)
      return std::nullopt;
    return overlap_of(partner.counters, report_.base_total.counters, each.counters, report_.test_total.counters);
  }

  /// In the order of the test profile, on which the rounding depends. `weight` may come from `weigh`.
  void compare(const record_source& test, std::size_t index, std::uint32_t name,
               std::optional<double> weight = {}) {
    if (weight && options_.is_listed) {
      const record_core core = test.core(index);
      plain_.name = core.name;
      plain_.name_hash = core.name_hash;
      plain_.hash = core.hash;
      plain_.counters = core.counters;
      if (options_.is_listed(plain_)) return compare_whole(test, index, name, true);
      ++report_.shared_functions;
      report_.overlap.counters += *weight;
      return;
    }
    compare_whole(test, index, name, !options_.is_listed);
  }

  /// Asks for the memory that `weigh` will read of the base.
  PROFCORE_DETAIL_ALWAYS_INLINE void expect(std::uint32_t name) const noexcept {
    if (name != no_index) prefetch(base_.address(names_.groups[name].first), 128);
  }

  overlap_report finish() {
    list_base_only();
    report_.mismatched_functions = rank(report_.mismatched_list);
    report_.test_only_functions = rank(report_.test_only_list);
    report_.base_only_functions = rank(report_.base_only_list);
    return std::move(report_);
  }

 private:
  bool is_counted(bool is_ir, const record& each) const noexcept {
    return !is_ir || each.is_context_sensitive() == options_.context_sensitive;
  }

  void compare_whole(const record_source& test, std::size_t index, std::uint32_t name, bool is_known_as_listed) {
    const record each = test[index];
    const overlap_figures totals = totals_of(each);
    const auto set_aside = [&](overlap_figures& shares, std::vector<unmatched_function>& list) {
      add_shares(shares, totals, report_.test_total);
      list.push_back({lasting(test, index), share_of(totals.counters, report_.test_total.counters)});
    };
    if (name == no_index) return set_aside(report_.test_only, report_.test_only_list);
    const record partner = base_[find_hash(names_.groups[name], each.hash)];
    if (totals.counters >= 1 && (partner.hash != each.hash || !comparable(partner, each)))
      return set_aside(report_.mismatched, report_.mismatched_list);
    ++report_.shared_functions;
    if (totals.counters < 1 || partner.has_pseudo_counts()) return;
    add_overlap(report_.overlap, partner, report_.base_total, each, report_.test_total);
    if (!is_known_as_listed && !options_.is_listed(each)) return;
    function_overlap& function =
        report_.functions.emplace_back(function_overlap{lasting(test, index), totals_of(partner), totals});
    add_overlap(function.overlap, partner, function.base_total, each, totals);
  }

  name_index<> index_base(const lanes& threads) {
    std::vector<per_lane<count_totals>> totals(threads.size());
    large_vector<std::uint32_t> hashes(base_.size());
    large_vector<name_group> groups = group_by_name(base_, threads, [&](std::size_t lane, name_group group) {
      for (std::size_t i = group.first; i < group.end; ++i) {
        const record_core each = base_.core(i);
        hashes[i] = static_cast<std::uint32_t>(each.name_hash);
        if (base_is_ir_ && each.is_context_sensitive() != options_.context_sensitive) continue;
        each.has_extras ? totals[lane].add(base_[i]) : totals[lane].add(each.counters);
      }
      return true;
    });
    for (; totals.size() > 1; totals.pop_back()) totals[0].absorb(totals.back());
    report_.base_total = totals[0].figures();
    return {base_, std::move(groups), std::move(hashes), threads};
  }

  /// The record of that hash, or else another of the group.
  std::size_t find_hash(name_group group, std::uint64_t hash) const noexcept {
    while (group.end - group.first > 1) {
      const std::uint32_t middle = std::midpoint(group.first, group.end);
      (base_.core(middle).hash <= hash ? group.first : group.end) = middle;
    }
    return group.first;
  }

  const record* lasting(const record_source& source, std::size_t index) {
    const record* const own = source.lasting(index);
    return own != nullptr ? own : ::new (memory_.take(sizeof(record))) record(source[index]);
  }

  void list_base_only() {
    std::vector<std::string_view> names;
    std::vector<name_group> groups;
    for (std::uint32_t name = 0; name < is_in_test_.size(); ++name) {
      if (is_in_test_[name].load(std::memory_order_relaxed)) continue;
      names.push_back(name_in_base(name));
      groups.push_back(names_.groups[name]);
    }
    for (const std::uint32_t next : sort_names(names)) {
      for (std::size_t i = groups[next].first; i < groups[next].end; ++i) {
        if (!is_counted(base_is_ir_, base_[i])) continue;
        const overlap_figures totals = totals_of(base_[i]);
        add_shares(report_.base_only, totals, report_.base_total);
        report_.base_only_list.push_back(
            {lasting(base_, i), share_of(totals.counters, report_.base_total.counters)});
      }
    }
  }

  static std::size_t rank(std::vector<unmatched_function>& list) {
    std::stable_sort(list.begin(), list.end(),
                     [](const unmatched_function& a, const unmatched_function& b) { return a.share > b.share; });
    return list.size();
  }

  /// Adds the overlap of two records of one shape to `sum`, as shares of the given totals.
  void add_overlap(overlap_figures& sum, const record& base, const overlap_figures& base_total, const record& test,
                   const overlap_figures& test_total) {
    sum.counters += overlap_of(base.counters, base_total.counters, test.counters, test_total.counters);
    for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
      for (std::size_t site = 0; site < base.sites_by_kind[kind].size(); ++site) {
        const value_site left = base.sites_by_kind[kind][site], right = test.sites_by_kind[kind][site];
        order_by_value(left, left_order_);
        order_by_value(right, right_order_);
        for (std::size_t i = 0, j = 0; i < left.size() && j < right.size();) {
          const value_count &a = left[to_size(left_order_[i].second)], &b = right[to_size(right_order_[j].second)];
          if (a.value == b.value)
            sum.values[kind] += smaller_share(a.count, base_total.values[kind], b.count, test_total.values[kind]);
          if (a.value <= b.value) ++i;
          if (b.value <= a.value) ++j;
        }
      }
    }
  }

  static void order_by_value(value_site site, std::vector<word_pair>& order) {
    order.resize(site.size());
    for (std::size_t i = 0; i < site.size(); ++i) order[i] = {site[i].value, i};
    std::sort(order.begin(), order.end());
  }

  record_source base_;
  bool base_is_ir_;
  const overlap_options& options_;
  sum_arena& memory_;
  overlap_report report_;
  name_index<> names_;
  std::vector<std::atomic<bool>> is_in_test_;
  record plain_;
  std::vector<word_pair> left_order_, right_order_;
};

PROFCORE_DEFINITION result<file_overlap> overlap_streams(stream_ref base_file, stream_ref test_file,
                                                         const overlap_options& options,
                                                         const read_options& reading, executor_ref threads) {
  result<settled_sums> base = read_sums(scan_any<>, std::move(base_file), reading, threads);
  if (!base) return std::move(base).error();
  comparison<> both(record_source(base->sums), base->facts.kind.ir, options, lanes(threads, base->sums.size()),
                    base->memory);

  struct test_part : comparison<>::tally {
    explicit test_part(lane_budget allowed) noexcept : budget(allowed) {}

    lane_budget budget;
    record_table<> kept;
    large_vector<std::uint32_t> names;
    large_vector<double> weights;  // Negative for none.
  };
  scan_extras extras(test_file, threads);
  file_order order(extras.threads.size());
  std::atomic<std::uint64_t> spent = 0;
  std::vector<per_lane<test_part>> parts;
  while (parts.size() < extras.threads.size()) parts.emplace_back(lane_budget(reading.limits, spent));
  const auto meet = [&](const record& each, scan_place place) -> result<void> {
    test_part& own = parts[place.lane];
    const std::optional<std::uint32_t> name = both.meet(each, extras.is_ir, own);
    if (!name) return {};
    PROFCORE_DETAIL_TRY(own.budget.charge(each));
    own.kept.append(each, 1, true);
    own.kept.sums.back()->name = *name != no_index ? both.name_in_base(*name) : own.kept.memory.copy(each.name);
    own.names.push_back(*name);
    order.add(place);
    return {};
  };
  PROFCORE_DETAIL_TRY(scan_any(std::move(test_file), meet, reading, extras));

  comparison<>::tally all;
  for (test_part& each : parts) {
    PROFCORE_DETAIL_TRY(each.budget.check());
    all.totals.absorb(each.totals);
    all.without_counts += each.without_counts;
    base->memory.absorb(std::move(each.kept.memory));
  }
  both.close_test(all);
  const std::vector<file_order::run> runs = order.runs();
  for (test_part& each : parts) each.weights.resize(each.names.size());
  extras.threads.for_each(runs.size(), [&](std::size_t, std::size_t run) {
    test_part& part = parts[runs[run].lane];
    const record_source kept(part.kept.sums);
    for (std::size_t i = runs[run].first; i < runs[run].end; ++i) {
      kept.look_ahead(i);
      if (i + 12 < kept.size()) both.expect(part.names[i + 12]);
      part.weights[i] = both.weigh(kept.core(i), part.names[i]).value_or(-1);
    }
  });
  for (const auto& [block, lane, first, end] : runs) {
    const test_part& part = parts[lane];
    const record_source kept(part.kept.sums);
    for (std::size_t i = first; i < end; ++i) {
      kept.look_ahead(i);
      both.compare(kept, i, part.names[i], part.weights[i] >= 0 ? std::optional(part.weights[i]) : std::nullopt);
    }
  }
  overlap_report report = both.finish();
  record_store store;
  store.memory.sums = std::move(base->memory);
  return file_overlap{std::move(report), list_access::make<record_list>(std::move(store))};
}

}  // namespace detail

PROFCORE_DEFINITION overlap_report overlap(const profile& base, const record_list& test,
                                           const overlap_options& options) {
  detail::sum_arena unused;
  detail::comparison<> both(detail::record_source(base.records()), base.kind().ir, options,
                            detail::lanes(detail::one_thread, 0), unused);
  detail::comparison<>::tally all;
  std::vector<std::optional<std::uint32_t>> names;
  for (const record& each : test.records()) names.push_back(both.meet(each, test.kind().ir, all));
  both.close_test(all);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i]) both.compare(detail::record_source(test.records()), i, *names[i]);
  }
  return both.finish();
}

}  // namespace profcore::inline v1::instr
