#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <utility>

#include "profcore/detail/stale/bolt/call_sites.hpp"
#include "profcore/detail/stale/bolt/validity.hpp"

namespace profcore::inline v1::stale::detail {

/// A function that has kept its blocks calls the same functions at the same places, whatever their names are now.
/// That corrects two mistakes of pairing by name:
/// - Local functions with one name and one body are numbered in link order, so a new link can swap their names.
/// - A changed function's work may have gone to a new name, while its old name lives on for other callers.
///
/// It is part of `stage::call_graph`, which `counted` must have.
template <class = void>
class call_place_matcher {
 public:
  call_place_matcher(bolt_pairing<>& pairs, std::span<stage_count> counted)
      : pairs_(pairs), olds_(pairs.before), news_(pairs.after), counted_(counted) {}

  void run() {
    follow_distances();
    // A caller may be mistaken itself.
    for (int round = 0; round < 4 && follow_calls(); ++round) {
    }
    for (function_match& match : pairs_.matches) {
      if (match.new_index == olds_.partner[match.old_index]) continue;
      --count_of(match.stage);
      ++count_of(stage::call_graph);
      match = {match.old_index, olds_.partner[match.old_index], stage::call_graph, evidence};
    }
  }

 private:
  static constexpr const char* evidence = "it is called from the same places, or lies beside the same function";

  std::size_t& count_of(stage way) const { return std::ranges::find(counted_, way, &stage_count::stage)->matched; }

  bool follow_calls() {
    std::map<std::pair<std::uint32_t, std::uint32_t>, double> calls;  // By old and new callee.
    for (const function_match& match : pairs_.matches) {
      const bolt::function &before = olds_.functions[match.old_index],
                           &after = news_[olds_.partner[match.old_index]];
      if (before.hash != after.hash && !validity_check<>(before, after).has_same_blocks()) continue;
      for_each_call(before, after, [&](const bolt::call& site, std::uint32_t described) {
        const std::uint32_t x = olds_.index_of(site.callee), y = news_.index_of(described);
        if (x != no_index && y != no_index && olds_.partner[x] != y)
          calls[{x, y}] += static_cast<double>(site.count);
      });
    }
    bool has_changed = false;
    for (const auto& [callees, count] : calls) has_changed |= follow(callees.first, callees.second, count);
    return has_changed;
  }

  bool follow(std::uint32_t x, std::uint32_t y, double count) {
    const std::uint32_t mistaken = olds_.partner[x], rival = news_.partner[y];
    if (mistaken == y || news_[y].block_count == 0) return false;
    const bool has_most_calls = 2 * count > static_cast<double>(olds_[x].executions);
    const bool are_namesakes = mistaken != no_index && news_.views[mistaken].symbol == news_.views[y].symbol;
    const bool is_unchanged = mistaken != no_index && pairs_.have_one_hash(x, mistaken);
    const bool has_moved = has_most_calls && (are_namesakes || (!is_unchanged && rival == no_index));
    if (!has_moved && !(are_namesakes && news_[mistaken].hash == news_[y].hash)) return false;
    if (mistaken == no_index) {
      ++count_of(stage::call_graph);
      pairs_.pair(x, y, stage::call_graph, evidence);
      return true;
    }
    exchange_partners(x, y);
    return true;
  }

  /// Gives `y` to `x`, and the partner of `x` to the one that had `y`.
  void exchange_partners(std::uint32_t x, std::uint32_t y) {
    const std::uint32_t mistaken = std::exchange(olds_.partner[x], y), rival = std::exchange(news_.partner[y], x);
    news_.partner[mistaken] = rival;
    if (rival != no_index) olds_.partner[rival] = mistaken;
  }

  /// Ids count up with addresses, and a linker keeps the functions of a file together. So a local function stays at
  /// its distance from one of its file, such as a caller or a neighbour. That tells twins apart where no direct
  /// call does.
  void follow_distances() {
    for (const function_match& match : pairs_.matches) {
      const auto x = static_cast<std::uint32_t>(match.old_index);
      if (olds_.views[x].symbol == olds_.views[x].name) continue;
      const std::uint32_t neighbours[] = {olds_.index_of(olds_[x].id - 1), olds_.index_of(olds_[x].id + 1)};
      std::uint32_t twin = twin_by_distance(x, olds_.callers[x]);
      if (twin == no_index) twin = twin_by_distance(x, neighbours);
      if (twin != no_index && twin != olds_.partner[x]) exchange_partners(x, twin);
    }
  }

  /// The present partner, if any of the witnesses speaks for it.
  std::uint32_t twin_by_distance(std::uint32_t x, index_span witnesses) const {
    const std::uint32_t now = olds_.partner[x];
    std::uint32_t twin = no_index;
    for (const std::uint32_t each : witnesses) {
      if (each == no_index || olds_.is_free(each) || olds_.views[each].symbol != olds_.views[each].name) continue;
      const std::uint32_t y = news_.index_of(news_[olds_.partner[each]].id + (olds_[x].id - olds_[each].id));
      if (y == now) return now;
      if (y != no_index && news_.views[y].symbol == news_.views[now].symbol && news_[y].hash == news_[now].hash)
        twin = y;
    }
    return twin;
  }

  bolt_pairing<>& pairs_;
  bolt_build<>&olds_, &news_;
  std::span<stage_count> counted_;
};

}  // namespace profcore::inline v1::stale::detail
