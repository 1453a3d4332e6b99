#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/match/function_matcher.hpp"
#include "profcore/detail/stale/sample/alignment.hpp"
#include "profcore/detail/stale/sample/source_index.hpp"
#include "profcore/detail/stale/sample/weights.hpp"

namespace profcore::inline v1::stale::detail {

/// Where an old place is in the new build. Code can move, so `function` need not be the partner of its own.
struct place_target {
  std::uint32_t function = no_index;
  line_location at = {};
  double trust = 0;  ///< From 0 to 1.

  bool exists() const noexcept { return function != no_index; }
};

/// Pairs the source functions of two builds, and then the places of those that the profile has.
template <class = void>
class source_pairs {
 public:
  /// Without `has_old_code`, the old build is known only from its profile.
  source_pairs(const source_index<>& olds, const source_index<>& news, bool has_old_code,
               const match_options& options)
      : olds_(olds),
        news_(news),
        has_old_code_(has_old_code),
        before_(build_of(olds)),
        after_(build_of(news)),
        pairs_(before_, after_),
        targets_(olds.functions.size()),
        is_taken_(news.functions.size()) {
    stages = function_matcher<>(pairs_, options).run();
    for (std::uint32_t i = 0; i < news.functions.size(); ++i) is_taken_[i].resize(news.functions[i].places.size());
    for (std::uint32_t i = 0; i < olds.functions.size(); ++i) {
      targets_[i].resize(olds.functions[i].places.size());
      if (partner(i) != no_index) align_function(i, partner(i));
    }
    if (has_old_code) follow_moved_code();
  }
  source_pairs(const source_pairs&) = delete;
  source_pairs& operator=(const source_pairs&) = delete;

  bool has_old_code() const noexcept { return has_old_code_; }
  std::uint32_t partner(std::uint32_t old_function) const noexcept { return before_.partner[old_function]; }
  std::uint32_t past_of(std::uint32_t new_function) const noexcept { return after_.partner[new_function]; }
  std::span<const function_match> matches() const noexcept { return pairs_.matches; }
  std::span<const place_target> targets_of(std::uint32_t old_function) const noexcept {
    return targets_[old_function];
  }

  place_target target_of(std::uint32_t old_function, line_location at) const noexcept {
    const std::uint32_t index = olds_.functions[old_function].find(at);
    return index == no_index ? place_target{} : targets_[old_function][index];
  }

  /// Whether a new place is the target of an old one.
  bool has_past(std::uint32_t new_function, std::uint32_t place) const noexcept {
    return is_taken_[new_function][place] != 0;
  }

  std::vector<stage_count> stages;

 private:
  /// Some places of a function that are compared as one, with their callees as functions of the new build.
  struct group {
    std::int64_t number = 0;
    index_list places = {};
    key_set looks = {};
    index_list callees = {};
    bool has_callees = false;
  };

  build<> build_of(const source_index<>& side) const {
    constexpr std::size_t least_places = 4;
    std::vector<function_view> views;
    for (std::uint32_t i = 0; i < side.functions.size(); ++i) {
      const source_function& each = side.functions[i];
      function_view& view = views.emplace_back(function_view{
          side.label_of(i), {}, each.checksum, 0, size_of(each.places), each.places.size() < least_places});
      for (const source_place& place : each.places) {
        view.callees.insert(view.callees.end(), place.callees.begin(), place.callees.end());
        if (each.checksum == 0 && line_of(place.at) >= 0) view.hash = mix(view.hash + 1, key_of(place.at));
      }
    }
    return build<>(std::move(views), [&side, has_looks = has_old_code_](std::uint32_t index) {
      key_set parts;
      for (const source_place& place : side.functions[index].places) {
        parts.push_back(mix(0, key_of(place.at)));
        if (has_looks) parts.insert(parts.end(), place.looks.begin(), place.looks.end());
      }
      return parts;
    });
  }

  /// Groups the places by line, or with `by_line` false takes each alone.
  std::vector<group> groups_of(const source_function& owner, index_span places, bool is_old, bool by_line) const {
    std::vector<group> groups;
    for (const std::uint32_t index : places) {
      const source_place& place = owner.places[index];
      const std::int64_t number = by_line ? line_of(place.at) : place.at.discriminator;
      if (groups.empty() || groups.back().number != number) groups.push_back({number});
      group& last = groups.back();
      last.places.push_back(index);
      last.has_callees = last.has_callees || !place.callees.empty();
      if (has_old_code_) last.looks.insert(last.looks.end(), place.looks.begin(), place.looks.end());
      if (!has_old_code_ && by_line) last.looks.push_back(std::uint64_t{place.at.discriminator} + 1);
      if (!has_old_code_ && place.calls_indirectly) last.looks.push_back(0);
      for (const std::uint32_t callee : place.callees) last.callees.push_back(is_old ? partner(callee) : callee);
    }
    for (group& each : groups) {
      make_set(each.looks);
      make_set(each.callees);
    }
    return groups;
  }

  double score_of(const group& a, const group& b) const {
    double looks = 0;
    bool shares_callee = false;
    for_each_shared(a.looks, b.looks, [&](std::uint64_t) { looks += 2; });
    for_each_shared(a.callees, b.callees, [&](std::uint32_t) { shares_callee = true; });
    if (looks != 0) looks /= static_cast<double>(a.looks.size() + b.looks.size());
    // A profile has no target for a call that was never made.
    const bool misses_callee = a.has_callees || (b.has_callees && has_old_code_);
    return line_points::any_pair + looks * (has_old_code_ ? line_points::looks : line_points::profile_looks) +
           (shares_callee   ? line_points::shared_callee
            : misses_callee ? -line_points::other_callee
                            : 0);
  }

  std::vector<aligned_pair> align_groups(const std::vector<group>& olds, const std::vector<group>& news,
                                         double move_cost, double handicap = 0) const {
    const auto numbers_of = [](const std::vector<group>& groups) {
      std::vector<std::int64_t> numbers;
      numbers.reserve(groups.size());
      for (const group& each : groups) numbers.push_back(each.number);
      return numbers;
    };
    const auto score = [&](std::uint32_t i, std::uint32_t j) { return score_of(olds[i], news[j]) - handicap; };
    return align(numbers_of(olds), numbers_of(news), score, move_cost, handicap == 0);
  }

  void link(std::uint32_t from, std::uint32_t old_place, std::uint32_t to, std::uint32_t new_place, double score) {
    targets_[from][old_place] = {to, news_.functions[to].places[new_place].at,
                                 std::clamp(score + (has_old_code_ ? 0 : line_trust::anchored), 0.0, 1.0)};
    is_taken_[to][new_place] = 1;
  }

  /// Pairs the discriminators of two lines.
  void link_lines(std::uint32_t from, const group& old_line, std::uint32_t to, const group& new_line,
                  double score) {
    if (old_line.places.size() == 1 && new_line.places.size() == 1)
      return link(from, old_line.places[0], to, new_line.places[0], score);
    const std::vector<group> olds = groups_of(olds_.functions[from], old_line.places, true, false),
                             news = groups_of(news_.functions[to], new_line.places, false, false);
    for (const aligned_pair& each : align_groups(olds, news, line_points::moved_discriminator)) {
      link(from, olds[each.old_index].places[0], to, news[each.new_index].places[0],
           has_old_code_ ? each.score : score);
    }
  }

  /// The places that have no partner yet, either those of lines or those before the function's first.
  index_list free_places(bool is_old, std::uint32_t function, bool are_before = false) const {
    const std::vector<source_place>& places = (is_old ? olds_ : news_).functions[function].places;
    index_list free;
    for (std::uint32_t i = 0; i < places.size(); ++i) {
      if ((line_of(places[i].at) < 0) == are_before &&
          !(is_old ? targets_[function][i].exists() : has_past(function, i)))
        free.push_back(i);
    }
    return free;
  }

  std::vector<group> free_lines(bool is_old, std::uint32_t function, bool are_before = false) const {
    return groups_of((is_old ? olds_ : news_).functions[function], free_places(is_old, function, are_before),
                     is_old, true);
  }

  /// Probes keep their numbers for as long as the checksum holds.
  void keep_probes(std::uint32_t from, std::uint32_t to) {
    const std::vector<source_place>& places = olds_.functions[from].places;
    for (std::uint32_t i = 0; i < places.size(); ++i) {
      targets_[from][i] = {to, places[i].at, 1};
      if (const std::uint32_t same = news_.functions[to].find(places[i].at); same != no_index)
        is_taken_[to][same] = 1;
    }
  }

  void align_function(std::uint32_t from, std::uint32_t to) {
    const std::uint64_t checksum = olds_.functions[from].checksum;
    if (checksum != 0 && checksum == news_.functions[to].checksum) return keep_probes(from, to);
    for (const bool are_before : {false, true}) {
      const std::vector<group> olds = free_lines(true, from, are_before), news = free_lines(false, to, are_before);
      for (const aligned_pair& each : align_groups(olds, news, are_before ? 0 : line_points::moved_line)) {
        link_lines(from, olds[each.old_index], to, news[each.new_index], each.score);
      }
    }
    align_leftovers(from, to);
    if (!has_moved(from, to)) {
      for (place_target& each : targets_[from]) each.trust = 1;
    }
  }

  /// If every place is where it was and none is new, the function has not changed, whatever its code looks like.
  bool has_moved(std::uint32_t from, std::uint32_t to) const {
    const std::vector<source_place>& places = olds_.functions[from].places;
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (!targets_[from][i].exists() || (line_of(places[i].at) >= 0 && targets_[from][i].at != places[i].at))
        return true;
    }
    return has_old_code_ && !free_places(false, to).empty();
  }

  /// Finds runs of lines that have changed places with others, or have moved to another function.
  void align_leftovers(std::uint32_t from, std::uint32_t to) {
    constexpr int most_rounds = 3;
    for (int round = 0; round < most_rounds; ++round) {
      const std::vector<group> olds = free_lines(true, from), news = free_lines(false, to);
      const std::vector<aligned_pair> found =
          align_groups(olds, news, line_points::moved_line / 4, line_points::other_function);
      double sum = 0;
      for (const aligned_pair& each : found) sum += each.score;
      if (sum < line_points::least_moved_run) return;
      for (const aligned_pair& each : found)
        link_lines(from, olds[each.old_index], to, news[each.new_index], each.score + line_points::other_function);
    }
  }

  /// Code moves into a new callee when a function is split, and into the caller when one is dissolved.
  void follow_moved_code() {
    constexpr std::size_t most_relatives = 8;  // Keeps the work linear.
    for (std::uint32_t from = 0; from < olds_.functions.size(); ++from) {
      if (olds_.functions[from].weight == 0 || olds_.functions[from].checksum != 0) continue;
      index_list relatives;
      const auto add_with_new_callees = [&](std::uint32_t to) {
        if (to == no_index) return;
        if (to != partner(from)) relatives.push_back(to);
        for (const std::uint32_t callee : after_.callees[to]) {
          if (after_.is_free(callee)) relatives.push_back(callee);
        }
      };
      add_with_new_callees(partner(from));
      for (std::size_t i = 0;
           partner(from) == no_index && i < std::min(before_.callers[from].size(), most_relatives); ++i) {
        add_with_new_callees(partner(before_.callers[from][i]));
      }
      for (std::size_t i = 0; i < std::min(relatives.size(), most_relatives); ++i)
        align_leftovers(from, relatives[i]);
    }
  }

  const source_index<>&olds_, &news_;
  bool has_old_code_;
  build<> before_, after_;
  pairing<> pairs_;
  std::vector<std::vector<place_target>> targets_;  // By old function and place.
  std::vector<index_list> is_taken_;                // By new function and place.
};

}  // namespace profcore::inline v1::stale::detail
