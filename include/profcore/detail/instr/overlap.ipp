#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/instr/overlap.hpp"

namespace profcore::inline v1::instr {
namespace detail {

/// A sum of counts that is rounded only once, and cannot overflow.
class count_sum {
 public:
  void add(std::uint64_t count) noexcept { carries_ += (low_ += count) < count ? 1U : 0U; }
  double value() const noexcept { return static_cast<double>(carries_) * 0x1p64 + static_cast<double>(low_); }

 private:
  std::uint64_t low_ = 0, carries_ = 0;
};

inline overlap_figures totals_of(const record& each) noexcept {
  if (each.has_pseudo_counts()) return {};
  count_sum counters;
  for (const std::uint64_t count : each.counters) counters.add(count);
  overlap_figures totals{counters.value()};
  for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
    count_sum values;
    for (const value_site site : each.sites_by_kind[kind]) {
      for (const value_count& entry : site) values.add(entry.count);
    }
    totals.values[kind] = values.value();
  }
  return totals;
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

inline bool comparable(const record& a, const record& b) noexcept {
  for (const value_kind kind : value_kinds) {
    if (a.sites(kind).size() != b.sites(kind).size()) return false;
  }
  return a.counters.size() == b.counters.size();
}

template <class = void>
class comparison {
 public:
  comparison(const profile& base, const record_list& test, const overlap_options& options)
      : base_(base), test_(test), options_(options) {}

  overlap_report run() {
    const std::span<const record> all = base_.records();
    names_.reserve(all.size());
    for (std::uint32_t i = 0; i < all.size(); ++i) {
      if (is_counted(base_, all[i])) add_shares(report_.base_total, totals_of(all[i]));
      if (i == 0 || all[i].name_hash != all[i - 1].name_hash || all[i].name != all[i - 1].name) {
        names_.insert(hash_key(names_.seed(), all[i].name_hash), static_cast<std::uint32_t>(starts_.size()));
        starts_.push_back(i);
      }
    }
    is_in_test_.resize(starts_.size());
    starts_.push_back(static_cast<std::uint32_t>(all.size()));
    for (const record& each : test_.records()) {
      if (is_counted(test_, each)) add_shares(report_.test_total, totals_of(each));
    }
    for (const record& each : test_.records()) {
      if (is_counted(test_, each)) compare(each);
    }
    for (std::uint32_t name = 0; name < is_in_test_.size(); ++name) {
      for (const record& each : is_in_test_[name] ? all.first(0) : records_of(name)) {
        if (is_counted(base_, each)) set_aside(each, report_.base_total, report_.base_only, report_.base_only_list);
      }
    }
    report_.mismatched_functions = rank(report_.mismatched_list);
    report_.test_only_functions = rank(report_.test_only_list);
    report_.base_only_functions = rank(report_.base_only_list);
    return std::move(report_);
  }

 private:
  bool is_counted(const record_list& list, const record& each) const noexcept {
    return !list.kind().ir || each.is_context_sensitive() == options_.context_sensitive;
  }

  std::span<const record> records_of(std::uint32_t name) const noexcept {
    return base_.records().subspan(starts_[name], starts_[name + 1] - starts_[name]);
  }

  static void set_aside(const record& each, const overlap_figures& whole, overlap_figures& shares,
                        std::vector<unmatched_function>& list) {
    const overlap_figures totals = totals_of(each);
    add_shares(shares, totals, whole);
    list.push_back({&each, share_of(totals.counters, whole.counters)});
  }

  static std::size_t rank(std::vector<unmatched_function>& list) {
    std::sort(list.begin(), list.end(), [](const unmatched_function& a, const unmatched_function& b) {
      return a.share != b.share ? a.share > b.share : a.function < b.function;
    });
    return list.size();
  }

  void compare(const record& each) {
    const std::uint32_t name = names_.find(hash_key(names_.seed(), each.name_hash),
                                           [&](std::uint32_t i) { return records_of(i)[0].name == each.name; });
    if (name == no_index) return set_aside(each, report_.test_total, report_.test_only, report_.test_only_list);
    is_in_test_[name] = true;
    const overlap_figures totals = totals_of(each);
    const std::span<const record> namesakes = records_of(name);
    const auto partner = std::partition_point(namesakes.begin(), namesakes.end(),
                                              [&](const record& other) { return other.hash < each.hash; });
    if (totals.counters >= 1 &&
        (partner == namesakes.end() || partner->hash != each.hash || !comparable(*partner, each)))
      return set_aside(each, report_.test_total, report_.mismatched, report_.mismatched_list);
    ++report_.shared_functions;
    if (totals.counters < 1 || partner->has_pseudo_counts()) return;
    add_overlap(report_.overlap, *partner, report_.base_total, each, report_.test_total);
    if (options_.is_listed && !options_.is_listed(each)) return;
    function_overlap& function =
        report_.functions.emplace_back(function_overlap{&each, totals_of(*partner), totals});
    add_overlap(function.overlap, *partner, function.base_total, each, totals);
  }

  /// Adds the overlap of two records of one shape to `sum`, as shares of the given totals.
  void add_overlap(overlap_figures& sum, const record& base, const overlap_figures& base_total, const record& test,
                   const overlap_figures& test_total) {
    double counters = 0;
    for (std::size_t i = 0; i < base.counters.size(); ++i) {
      counters += smaller_share(base.counters[i], base_total.counters, test.counters[i], test_total.counters);
    }
    sum.counters += counters;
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

  const profile& base_;
  const record_list& test_;
  const overlap_options& options_;
  overlap_report report_;
  hash_index names_;
  std::vector<std::uint32_t> starts_;  // Of each name's records in the base.
  std::vector<bool> is_in_test_;
  std::vector<word_pair> left_order_, right_order_;
};

}  // namespace detail

PROFCORE_DEFINITION overlap_report overlap(const profile& base, const record_list& test,
                                           const overlap_options& options) {
  return detail::comparison<>(base, test, options).run();
}

PROFCORE_DEFINITION overlap_report overlap(const profile& base, const record_list& test, bool context_sensitive) {
  return overlap(base, test, overlap_options{context_sensitive});
}

}  // namespace profcore::inline v1::instr
