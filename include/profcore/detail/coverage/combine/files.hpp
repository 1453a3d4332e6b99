#pragma once

// Summing files by their records alone, whatever they came from.

#include <algorithm>
#include <iterator>
#include <tuple>
#include <vector>

#include "profcore/detail/coverage/combine/function_stems.hpp"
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

/// Makes one of the functions whose names have one stem and whose lines overlap, and puts them in order. Compilers
/// differ on where a function starts: GCC has its name, and clang its brace.
template <class = void>
void join_functions(std::vector<function>& functions) {
  struct entry {
    word_pair place;  // Its stem and its start.
    std::uint32_t index;
  };
  std::vector<entry> order;
  order.reserve(functions.size());
  for (std::uint32_t i = 0; i < functions.size(); ++i)
    order.push_back({{stem_of(functions[i].name), functions[i].range.begin.line}, i});
  std::sort(order.begin(), order.end(), [](const entry& a, const entry& b) { return a.place < b.place; });
  std::vector<function> joined;
  for (std::size_t i = 0; i < order.size(); ++i) {
    function& next = functions[order[i].index];
    if (i == 0 || order[i].place.first != order[i - 1].place.first ||
        next.range.begin.line > std::max(joined.back().range.begin.line, joined.back().range.end.line)) {
      joined.push_back(std::move(next));
      continue;
    }
    function& sum = joined.back();
    sum.name = std::min(sum.name, next.name);
    sum.range = {std::min(sum.range.begin, next.range.begin), std::max(sum.range.end, next.range.end)};
    sum.count = saturating_add(sum.count, next.count);
    sum.instantiations.insert(sum.instantiations.end(), next.instantiations.begin(), next.instantiations.end());
  }
  for (function& each : joined) {
    std::vector<instantiation>& made = each.instantiations;
    std::sort(made.begin(), made.end(),
              [](const instantiation& a, const instantiation& b) { return a.name < b.name; });
    const auto absorbs = [](instantiation& kept, const instantiation& more) {
      if (kept.name == more.name) kept.count = saturating_add(kept.count, more.count);
      return kept.name == more.name;
    };
    std::size_t kept = 0;
    for (const instantiation& more : made) {
      if (kept == 0 || !absorbs(made[kept - 1], more)) made[kept++] = more;
    }
    made.resize(kept);
  }
  stable_sort_by(joined, [](const function& a, const function& b) {
    return std::tie(a.range.begin, a.name) < std::tie(b.range.begin, b.name);
  });
  functions = std::move(joined);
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
  std::ranges::move(more.functions, std::back_inserter(sum.functions));
  join_functions(sum.functions);
  sum.segments.clear();
  sum.compiled.reset();
}

}  // namespace profcore::inline v1::coverage::detail
