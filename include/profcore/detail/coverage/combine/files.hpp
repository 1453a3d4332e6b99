#pragma once

// Summing files by their records alone, whatever they came from.

#include <algorithm>
#include <iterator>
#include <tuple>
#include <vector>

#include "profcore/detail/coverage/combine/figures.hpp"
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

/// Whether two branches or two decisions could be one, if their lines agree throughout.
inline bool is_alike(const branch& a, const branch& b) noexcept {
  return a.arms() == b.arms() && a.is_true_folded == b.is_true_folded && a.is_false_folded == b.is_false_folded;
}
/// Outcomes say nothing of test vectors, which only decisions with columns have.
inline bool is_alike(const decision& a, const decision& b) noexcept {
  return a.conditions.size() == b.conditions.size() && a.range.begin.column == 0 && b.range.begin.column == 0;
}

/// Adds branches or decisions. Those without a range, as a tracefile's, have only their turn on a line to go by.
/// They join the other side's if the whole line is alike, and else stand beside them.
template <class Fork, class KeyOf, class Add>
void add_forks(std::vector<Fork>& sum, std::vector<Fork> more, KeyOf key_of, Add add) {
  const auto by_line = [](const Fork& a, const Fork& b) { return a.line < b.line; };
  const auto lacks_range = [](const Fork& each) { return each.range.begin.line == 0; };
  stable_sort_by(sum, by_line);
  stable_sort_by(more, by_line);
  // A tracefile does not list what is constant.
  const auto counted_on = [&](std::vector<Fork>& forks, const Fork& where) {
    std::vector<Fork*> found;
    for (auto each = std::lower_bound(forks.begin(), forks.end(), where, by_line);
         each != forks.end() && each->line == where.line; ++each) {
      if (figure_of(*each).total != 0) found.push_back(&*each);
    }
    return found;
  };
  std::vector<bool> is_added(more.size());
  for (std::size_t i = 0; i < more.size(); ++i) {
    if (i != 0 && more[i].line == more[i - 1].line) continue;
    const std::vector<Fork*> ours = counted_on(sum, more[i]), theirs = counted_on(more, more[i]);
    const auto pairs_up = [&](const Fork* a, const Fork* b) {
      return (lacks_range(*a) || lacks_range(*b)) && is_alike(*a, *b);
    };
    if (!std::ranges::equal(ours, theirs, pairs_up)) continue;
    for (std::size_t j = 0; j < ours.size(); ++j) {
      if (lacks_range(*ours[j])) std::swap(*ours[j], *theirs[j]);
      add(*ours[j], *theirs[j]);
      is_added[static_cast<std::size_t>(theirs[j] - more.data())] = true;
    }
  }
  std::vector<Fork> ranged, more_ranged, loose;
  for (Fork& each : sum) (lacks_range(each) ? loose : ranged).push_back(std::move(each));
  for (std::size_t i = 0; i < more.size(); ++i) {
    if (!is_added[i]) (lacks_range(more[i]) ? loose : more_ranged).push_back(std::move(more[i]));
  }
  add_records(ranged, std::move(more_ranged), key_of, add);
  sum = std::move(ranged);
  std::ranges::move(loose, std::back_inserter(sum));
  stable_sort_by(sum, by_line);
}

/// Segments and compiled code don't add up, so the sum has none.
template <class = void>
void add_file(file& sum, file more) {
  const auto add_count = [](auto& to, const auto& from) { to.count = saturating_add(to.count, from.count); };
  const auto place_of = [](const auto& each) { return std::tie(each.line, each.range, each.path); };
  add_records(sum.lines, std::move(more.lines), [](const line& each) { return each.number; }, add_count);
  add_records(sum.regions, std::move(more.regions), place_of, add_count);
  add_forks(
      sum.branches, std::move(more.branches),
      [&](const branch& each) { return std::pair(place_of(each), each.arms()); }, add_branch);
  add_forks(
      sum.decisions, std::move(more.decisions),
      [&](const decision& each) { return std::pair(place_of(each), each.conditions.size()); }, add_decision<>);
  std::ranges::move(more.functions, std::back_inserter(sum.functions));
  join_functions(sum.functions);
  sum.segments.clear();
  sum.compiled.reset();
}

}  // namespace profcore::inline v1::coverage::detail
