// The one account of weight that every family gives.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/detail/base/wide_sum.hpp"
#include "profcore/detail/match/pairing.hpp"
#include "profcore/match/report.hpp"

namespace profcore::inline v1::detail::match {

inline double excess_of(wide_sum weight) noexcept {
  return weight.real() - static_cast<double>(weight.saturated());
}

inline void count_in(stale::tally& total, wide_sum weight) noexcept {
  total = total + stale::tally{1, weight.saturated(), excess_of(weight)};
}

/// An old function that has no partner so far.
inline stale::function_report unmatched_function(std::string_view name, wide_sum weight) {
  return {.old_name = std::string(name), .weight = weight.saturated(), .excess_weight = excess_of(weight)};
}

inline void note_partner(stale::function_report& entry, const function_match& match, std::string_view new_name) {
  entry.new_name = new_name;
  entry.stage = match.stage;
  entry.evidence = match.evidence;
}

/// The fate of a function whose counts are kept.
inline stale::fate kept_fate(const stale::function_report& entry) noexcept {
  return entry.is_renamed() ? stale::fate::renamed : stale::fate::exact;
}

/// Notes that a function of the new build has some of an old one's weight. The moves never exceed that weight.
inline void note_move(stale::function_report& entry, std::string_view to, std::uint64_t weight) {
  weight = std::min(weight, entry.kept());
  if (weight == 0) return;
  const auto known = std::ranges::find(entry.moves, to, &stale::moved_weight::to);
  known == entry.moves.end() ? entry.moves.push_back({std::string(to), weight}) : void(known->weight += weight);
}

/// Notes that some of an old function's weight found no place.
inline void note_loss(stale::function_report& entry, std::uint64_t weight) noexcept {
  entry.lost += std::min(weight, entry.kept());
}

/// Adds a function to the sums of what was kept, moved, lost and gained.
inline void follow_weight(stale::function_report& each, stale::report& out) {
  if (each.fate == stale::fate::invalid || each.fate == stale::fate::unmatched) {
    each.moves.clear();
    each.lost = each.weight;
    return;
  }
  std::sort(each.moves.begin(), each.moves.end(), [](const stale::moved_weight& a, const stale::moved_weight& b) {
    return a.weight != b.weight ? a.weight > b.weight : a.to < b.to;
  });
  const auto add = [](stale::tally& sum, std::uint64_t weight, double excess = 0) {
    if (weight != 0 || excess != 0) sum = sum + stale::tally{1, weight, excess};
  };
  add(out.kept, each.kept(), each.excess_weight);
  add(out.moved, each.moved());
  add(out.unplaced, each.lost);
  add(out.gained, each.gained);
}

/// Fills the tallies from the functions, and puts those in order.
template <class = void>
void sum_up(stale::report& out) {
  stale::tally* const by_fate[] = {&out.exact, &out.renamed, &out.inferred, &out.invalid, &out.unmatched};
  for (stale::function_report& each : out.functions) {
    follow_weight(each, out);
    for (stale::tally* sum : {&out.total, by_fate[static_cast<std::uint8_t>(each.fate)]})
      *sum = *sum + stale::tally{1, each.weight, each.excess_weight};
  }
  std::stable_sort(out.functions.begin(), out.functions.end(),
                   [](const stale::function_report& a, const stale::function_report& b) {
                     return a.weight != b.weight ? a.weight > b.weight : a.excess_weight > b.excess_weight;
                   });
}

}  // namespace profcore::inline v1::detail::match
