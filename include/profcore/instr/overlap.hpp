#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "profcore/instr/profile.hpp"

namespace profcore::inline v1::instr {

/// One figure for the counters, and one for the value sites of each kind.
struct overlap_figures {
  double counters = 0;
  std::array<double, 3> values = {};
};

struct function_overlap {
  const record* test = nullptr;
  overlap_figures base_total = {}, test_total = {};
  overlap_figures overlap = {};  ///< From 0 to 1, of each side's total in this function.
};

/// The overlap is the sum, over all counts, of the smaller of the two sides' shares of their totals.
struct overlap_report {
  overlap_figures base_total = {}, test_total = {};
  overlap_figures overlap = {};  ///< From 0 to 1.
  /// The shares of the test profile in functions whose hash or shape differs in the base, or that it lacks.
  overlap_figures mismatched = {}, test_only = {};
  std::uint64_t shared_functions = 0, mismatched_functions = 0, test_only_functions = 0;
  /// The matched functions that have counts in the test profile, in its order.
  std::vector<function_overlap> functions = {};
};

namespace detail {

inline void add_totals(overlap_figures& totals, const record& each) noexcept {
  totals.counters += static_cast<double>(total_of(each.counters));
  for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
    std::uint64_t total = 0;
    for (const value_site site : each.sites_by_kind[kind]) {
      for (const value_count& entry : site) total = saturating_add(total, entry.count);
    }
    totals.values[kind] += static_cast<double>(total);
  }
}

inline void add_shares(overlap_figures& shares, const overlap_figures& part,
                       const overlap_figures& whole) noexcept {
  if (whole.counters >= 1) shares.counters += part.counters / whole.counters;
  for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
    if (whole.values[kind] >= 1) shares.values[kind] += part.values[kind] / whole.values[kind];
  }
}

inline double smaller_share(std::uint64_t a, double a_total, std::uint64_t b, double b_total) noexcept {
  if (a_total < 1 || b_total < 1) return 0;
  const double of_a = static_cast<double>(a) / a_total, of_b = static_cast<double>(b) / b_total;
  return of_b < of_a ? of_b : of_a;
}

/// Adds the overlap of two records of one shape to `sum`, as shares of the given totals.
template <class = void>
void add_overlap(overlap_figures& sum, const record& base, const overlap_figures& base_total, const record& test,
                 const overlap_figures& test_total) {
  double counters = 0;
  for (std::size_t i = 0; i < base.counters.size(); ++i) {
    counters += smaller_share(base.counters[i], base_total.counters, test.counters[i], test_total.counters);
  }
  sum.counters += counters;
  const auto by_value = [](value_site site) {
    return sorted_order(site.size(),
                        [&](std::uint32_t a, std::uint32_t b) { return site[a].value < site[b].value; });
  };
  for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
    for (std::size_t site = 0; site < base.sites_by_kind[kind].size(); ++site) {
      const value_site left = base.sites_by_kind[kind][site], right = test.sites_by_kind[kind][site];
      const std::vector<std::uint32_t> left_order = by_value(left), right_order = by_value(right);
      for (std::size_t i = 0, j = 0; i < left.size() && j < right.size();) {
        const value_count &a = left[left_order[i]], &b = right[right_order[j]];
        if (a.value == b.value)
          sum.values[kind] += smaller_share(a.count, base_total.values[kind], b.count, test_total.values[kind]);
        if (a.value <= b.value) ++i;
        if (b.value <= a.value) ++j;
      }
    }
  }
}

inline bool comparable(const record& a, const record& b) noexcept {
  for (const value_kind kind : value_kinds) {
    if (a.sites(kind).size() != b.sites(kind).size()) return false;
  }
  return a.counters.size() == b.counters.size();
}

}  // namespace detail

/// Compares two profiles. Of IR profiles, only the records of one pass count: the context-sensitive or the plain.
template <class = void>
overlap_report overlap(const profile& base, const record_list& test, bool context_sensitive = false) {
  const auto counts = [&](const record_list& list, const record& each) {
    return !list.kind().ir || each.is_context_sensitive() == context_sensitive;
  };
  overlap_report report;
  for (const record& each : base.records()) {
    if (counts(base, each)) detail::add_totals(report.base_total, each);
  }
  for (const record& each : test.records()) {
    if (counts(test, each)) detail::add_totals(report.test_total, each);
  }
  for (const record& each : test.records()) {
    if (!counts(test, each)) continue;
    function_overlap function{&each};
    detail::add_totals(function.test_total, each);
    const record* const partner = base.find(each.name, each.hash);
    if (partner == nullptr && base.find(each.name).empty()) {
      ++report.test_only_functions;
      detail::add_shares(report.test_only, function.test_total, report.test_total);
    } else if (function.test_total.counters < 1) {
      ++report.shared_functions;
    } else if (partner == nullptr || !detail::comparable(*partner, each)) {
      ++report.mismatched_functions;
      detail::add_shares(report.mismatched, function.test_total, report.test_total);
    } else {
      ++report.shared_functions;
      detail::add_totals(function.base_total, *partner);
      detail::add_overlap(report.overlap, *partner, report.base_total, each, report.test_total);
      detail::add_overlap(function.overlap, *partner, function.base_total, each, function.test_total);
      report.functions.push_back(function);
    }
  }
  return report;
}

}  // namespace profcore::inline v1::instr
