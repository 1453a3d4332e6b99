#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/match/alignment.hpp"
#include "profcore/detail/stale/sample/source_index.hpp"
#include "profcore/detail/stale/sample/weights.hpp"

namespace profcore::inline v1::stale::detail {

/// From 0 to 1.
template <class Set>
double shared_part(const Set& a, const Set& b) {
  double shared = 0;
  for_each_shared(a, b, [&](auto) { shared += 2; });
  return shared == 0 ? 0 : shared / static_cast<double>(a.size() + b.size());
}

/// Some places of a function, in order.
struct place_list {
  const source_function& owner;
  index_list places;
};

/// Pairs old places with new ones: first whole lines, then the discriminators of each line.
template <class = void>
class line_matcher {
 public:
  /// `partners` is by old function. Without `has_old_code`, the old places are known only from a profile.
  line_matcher(index_span partners, bool has_old_code, bool has_branches)
      : partners_(partners), has_old_code_(has_old_code), compares_blocks_(has_branches && !has_old_code) {}

  /// Within a function and its partner. The pairs are of places.
  std::vector<aligned_pair> align_body(const place_list& olds, const place_list& news, double move_cost) const {
    const std::vector<group> before = lines_of(olds, true), after = lines_of(news, false);
    return places_of(olds, before, news, after, align_groups(before, after, move_cost));
  }

  /// Lines that have left their function, for which nothing speaks but their looks.
  std::vector<aligned_pair> align_strays(const place_list& olds, const place_list& news) const {
    const std::vector<group> before = lines_of(olds, true), after = lines_of(news, false);
    const std::vector<aligned_pair> lines =
        align_groups(before, after, line_points::moved_line / 4, line_points::stray);
    double sum = 0;
    for (const aligned_pair& each : lines) sum += each.score - line_points::stray;
    return sum < line_points::least_stray_run ? std::vector<aligned_pair>()
                                              : places_of(olds, before, news, after, lines);
  }

 private:
  /// Some places that are compared as one, with their callees as functions of the new build.
  struct group {
    std::int64_t number = 0;
    index_list places = {};
    key_set looks = {};
    index_list columns = {}, callees = {};
    int joins_last = 0;  // 1 if it is in the block of the line before, -1 if not, and 0 if that is unknown.
  };

  std::vector<group> lines_of(const place_list& all, bool is_old) const {
    return groups_of(all.owner, all.places, is_old, true);
  }

  /// Groups the places by line, or with `by_line` false takes each alone.
  std::vector<group> groups_of(const source_function& owner, index_span places, bool is_old, bool by_line) const {
    std::vector<group> groups;
    for (const std::uint32_t index : places) {
      const source_place& place = owner.places[index];
      const std::int64_t number = by_line ? line_of(place.at) : place.at.discriminator;
      if (groups.empty() || groups.back().number != number)
        groups.push_back({.number = number, .joins_last = compares_blocks_ ? joins_last(owner, index, is_old) : 0});
      group& last = groups.back();
      last.places.push_back(index);
      if (has_old_code_) last.looks.insert(last.looks.end(), place.looks.begin(), place.looks.end());
      if (!has_old_code_ && by_line) last.looks.push_back(std::uint64_t{place.at.discriminator} + 1);
      if (!has_old_code_ && place.calls_indirectly) last.looks.push_back(0);
      last.columns.insert(last.columns.end(), place.columns.begin(), place.columns.end());
      for (const std::uint32_t callee : place.callees) last.callees.push_back(is_old ? partners_[callee] : callee);
    }
    for (group& each : groups) {
      make_set(each.looks);
      make_set(each.columns);
      make_set(each.callees);
    }
    return groups;
  }

  /// A profile with branches shows its blocks too, since the lines of one have equal counts.
  static int joins_last(const source_function& owner, std::uint32_t index, bool is_old) noexcept {
    if (index == 0) return 0;
    const source_place &last = owner.places[index - 1], &place = owner.places[index];
    if (is_old ? last.weight == 0 || place.weight == 0 : place.block == no_index) return 0;
    return (is_old ? last.weight == place.weight : last.block == place.block) ? 1 : -1;
  }

  double score_of(const group& a, const group& b) const {
    const double likeness = shared_part(a.looks, b.looks) * (has_old_code_ ? 1 : line_points::profile_looks) +
                            shared_part(a.columns, b.columns) * line_points::columns +
                            a.joins_last * b.joins_last * line_points::same_blocks +
                            (shared_part(a.callees, b.callees) > 0 ? line_points::shared_callee : 0);
    return line_points::any_pair + std::max(likeness, 0.0);
  }

  std::vector<aligned_pair> align_groups(const std::vector<group>& olds, const std::vector<group>& news,
                                         double move_cost, double handicap = 0) const {
    const auto numbers_of = [](const std::vector<group>& groups) {
      std::vector<std::int64_t> numbers(groups.size());
      std::ranges::transform(groups, numbers.begin(), &group::number);
      return numbers;
    };
    const auto score = [&](std::uint32_t i, std::uint32_t j) { return score_of(olds[i], news[j]) - handicap; };
    std::vector<aligned_pair> found = align(numbers_of(olds), numbers_of(news), score, move_cost, handicap == 0);
    for (aligned_pair& each : found) each.score += handicap;
    return found;
  }

  std::vector<aligned_pair> places_of(const place_list& olds, const std::vector<group>& old_lines,
                                      const place_list& news, const std::vector<group>& new_lines,
                                      const std::vector<aligned_pair>& lines) const {
    std::vector<aligned_pair> found;
    for (const aligned_pair& line : lines) {
      const index_list &from = old_lines[line.old_index].places, &to = new_lines[line.new_index].places;
      if (from.size() == 1 && to.size() == 1) {
        found.push_back({from[0], to[0], line.score});
        continue;
      }
      for (const aligned_pair& each :
           align_groups(groups_of(olds.owner, from, true, false), groups_of(news.owner, to, false, false), 0))
        found.push_back({from[each.old_index], to[each.new_index], has_old_code_ ? each.score : line.score});
    }
    return found;
  }

  index_span partners_;
  bool has_old_code_, compares_blocks_;
};

}  // namespace profcore::inline v1::stale::detail
