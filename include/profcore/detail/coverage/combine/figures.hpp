#pragma once

// Counting records.

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/coverage/records.hpp"
#include "profcore/detail/base/arithmetic.hpp"

namespace profcore::inline v1::coverage::detail {

inline figure figure_of(const branch& each) noexcept {
  figure arms;
  for (std::size_t arm = 0; arm < each.arms(); ++arm) {
    if (!each.is_folded(arm)) arms.count(each.count(arm) != 0);
  }
  return arms;
}

inline figure figure_of(const decision& whole) noexcept {
  figure conditions;
  for (const condition& each : whole.conditions) {
    if (!each.is_folded) conditions.count(each.is_covered());
  }
  return conditions;
}

inline figure figure_of(const std::vector<line>& lines) noexcept {
  figure all;
  for (const line& each : lines) all.count(each.count != 0);
  return all;
}

inline summary sum_of(std::span<const summary> figures) noexcept {
  summary total;
  for (const summary& each : figures) total += each;
  return total;
}

/// How often any of its arms was taken.
inline std::uint64_t executions_of(const branch& each) noexcept {
  std::uint64_t total = 0;
  for (std::size_t arm = 0; arm < each.arms(); ++arm) total = saturating_add(total, each.count(arm));
  return total;
}

/// A branch that a user gave may have only a line.
inline source_range range_of(const branch& each) noexcept {
  return each.range.begin.line != 0 ? each.range : source_range{{each.line, 0}, {each.line, 0}};
}

/// GCC and tracefiles give neither a branch's column nor which of its arms is the true one.
inline bool has_named_arms(const branch& each) noexcept { return each.range.begin.column != 0; }

template <class = void>
summary count_records(const file& whole) {
  summary total;
  total.lines = figure_of(whole.lines);
  for (const region& each : whole.regions) total.regions.count(each.count != 0);
  for (const branch& each : whole.branches) total.branches += figure_of(each);
  for (const decision& each : whole.decisions) total.mcdc += figure_of(each);
  for (const function& each : whole.functions) {
    total.functions.count(each.count != 0);
    for (const instantiation& made : each.instantiations) total.instantiations.count(made.count != 0);
  }
  return total;
}

}  // namespace profcore::inline v1::coverage::detail
