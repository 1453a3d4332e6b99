#pragma once

// Summing files by their records alone, whatever they came from.

#include <algorithm>
#include <iterator>
#include <tuple>
#include <vector>

#include "profcore/detail/coverage/combine/records.hpp"

namespace profcore::inline v1::coverage::detail {

/// Adds `more` to `sum`, and leaves it in order of `key_of`. Records with equal keys pair up in turn.
template <class Record, class KeyOf, class Add>
void add_records(std::vector<Record>& sum, std::vector<Record> more, KeyOf key_of, Add add) {
  const auto less = [&](const Record& a, const Record& b) { return key_of(a) < key_of(b); };
  stable_sort_by(sum, less);
  stable_sort_by(more, less);
  std::vector<Record> both;
  auto next = more.begin();
  for (Record& each : sum) {
    for (; next != more.end() && less(*next, each); ++next) both.push_back(std::move(*next));
    if (next != more.end() && !less(each, *next)) add(each, std::move(*next++));
    both.push_back(std::move(each));
  }
  std::move(next, more.end(), std::back_inserter(both));
  sum = std::move(both);
}

/// `lines` must ascend.
template <class = void>
void sum_repeated_lines(std::vector<line>& lines) {
  std::vector<line> sums;
  for (const line& each : lines) {
    if (sums.empty() || sums.back().number != each.number) sums.push_back({each.number, 0});
    sums.back().count = saturating_add(sums.back().count, each.count);
  }
  lines = std::move(sums);
}

/// The segments that give whole lines their counts, for a file that has none of its own.
template <class = void>
std::vector<segment> segments_of_lines(const std::vector<line>& lines) {
  std::vector<segment> segments;
  for (const line& each : lines) {
    segments.push_back({{each.number, 1}, each.count, true, true, false});
    segments.push_back({{each.number, end_of_line}});
  }
  return segments;
}

/// Segments and compiled code don't add up, so the sum has none.
template <class = void>
void add_file(file& sum, file more) {
  const auto add_count = [](auto& to, const auto& from) { to.count = saturating_add(to.count, from.count); };
  const auto place_of = [](const auto& each) { return std::tie(each.line, each.range, each.path); };
  add_records(sum.lines, std::move(more.lines), [](const line& each) { return each.number; }, add_count);
  add_records(sum.regions, std::move(more.regions), place_of, add_count);
  add_records(
      sum.branches, std::move(more.branches),
      [&](const branch& each) { return std::pair(place_of(each), each.arms()); }, add_branch);
  add_records(
      sum.decisions, std::move(more.decisions),
      [&](const decision& each) { return std::pair(place_of(each), each.conditions.size()); }, add_decision<>);
  add_records(
      sum.functions, std::move(more.functions),
      [](const function& each) { return std::tie(each.range.begin, each.name); },
      [&](function& to, function from) {
        add_count(to, from);
        to.range.end = std::max(to.range.end, from.range.end);
        add_records(
            to.instantiations, std::move(from.instantiations), [](const instantiation& each) { return each.name; },
            add_count);
      });
  sum.segments.clear();
  sum.compiled.reset();
}

}  // namespace profcore::inline v1::coverage::detail
