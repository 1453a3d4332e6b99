// The calls that have changed places or callees. Alignment misses those, since it keeps the order of lines, and so
// does a checksum of probes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/match/pairing.hpp"
#include "profcore/detail/stale/sample/machine_code.hpp"
#include "profcore/detail/stale/sample/weights.hpp"

namespace profcore::inline v1::stale::detail {

inline bool has_callee(const source_place& place, std::uint32_t callee, const machine_code<>& code) noexcept {
  return contains(place.callees, callee) || contains(place.callees, code.leader_of(callee));
}

struct replaced_call {
  line_location at;                      ///< The old place.
  std::uint32_t old_callee, new_callee;  ///< The second is `no_index` unless just one has come.
};

/// Corrects the targets of one function's places by their calls.
template <class = void>
class call_changes {
 public:
  /// `targets` is by old place, and `is_taken` by new place.
  call_changes(std::uint32_t function, const source_index<>& olds, const source_index<>& news,
               const pairing<>& pairs, const machine_code<>& code, std::span<place_target> targets,
               index_list& is_taken)
      : function_(function),
        olds_(olds.functions[function].places),
        after_(news.functions[pairs.before.partner[function]]),
        partners_(pairs.before.partner),
        new_callees_(pairs.after.callees),
        code_(code),
        targets_(targets),
        is_taken_(is_taken),
        pasts_(after_.places.size(), no_index),
        is_moved_(olds_.size()) {
    follow_moves();
    for (std::uint32_t i = 0; i < olds_.size(); ++i) note_replacements(i);
  }

  std::vector<replaced_call> replaced;
  bool has_moved = false;

 private:
  static const index_list& callees_of(const source_place& before) noexcept {
    return before.is_in_binary ? before.callees : before.targets;
  }

  std::uint32_t new_place_of(std::uint32_t place) const noexcept {
    return targets_[place].exists() ? after_.find(targets_[place].at) : no_index;
  }

  bool calls(std::uint32_t new_place, std::uint32_t old_callee) const noexcept {
    return new_place != no_index && has_callee(after_.places[new_place], partners_[old_callee], code_);
  }

  /// A profile with contexts has the target of a tail call as one of the call before it.
  bool keeps_some_call(const source_place& before, std::uint32_t now) const {
    return now != no_index && std::ranges::any_of(callees_of(before), [&](std::uint32_t callee) {
             const auto passes_on = [&](std::uint32_t each) {
               return contains(new_callees_[each], partners_[callee]);
             };
             return calls(now, callee) ||
                    (!before.is_in_binary && std::ranges::any_of(after_.places[now].callees, passes_on));
           });
  }

  /// A call has moved if just one place has lost its callee, and just one has gained it.
  void follow_moves() {
    inverted_index<std::uint32_t> losers, gainers;  // By new callee.
    index_list keeps_a_call(after_.places.size());
    for (std::uint32_t i = 0; i < olds_.size(); ++i) {
      const std::uint32_t now = new_place_of(i);
      if (now != no_index) pasts_[now] = i;
      if (keeps_some_call(olds_[i], now)) {
        keeps_a_call[now] = 1;
      } else if (!olds_[i].is_outside() &&
                 (now == no_index ? olds_[i].is_in_binary : !after_.places[now].may_leave)) {
        for (const std::uint32_t callee : callees_of(olds_[i])) losers.add(partners_[callee], i);
      }
    }
    for (std::uint32_t i = 0; i < after_.places.size(); ++i) {
      if (keeps_a_call[i] != 0 || after_.places[i].is_outside()) continue;
      for (const std::uint32_t callee : after_.places[i].callees) gainers.add(callee, i);
    }
    for (const auto& [callee, places] : losers) {
      if (places.size() == 1 && gainers[callee].size() == 1) move(places[0], gainers[callee][0]);
    }
  }

  /// The old place that had `goal` gets the one that is vacated.
  void move(std::uint32_t place, std::uint32_t goal) {
    const std::uint32_t vacated = new_place_of(place), ousted = pasts_[goal];
    if (is_moved_[place] != 0 || (ousted != no_index && is_moved_[ousted] != 0)) return;
    if (ousted != no_index) targets_[ousted] = targets_[place];
    if (vacated != no_index) {
      pasts_[vacated] = ousted;
      is_taken_[vacated] = ousted != no_index ? 1 : 0;
    }
    const bool is_as_hot = vacated != no_index && after_.places[vacated].block == after_.places[goal].block;
    targets_[place] = {partners_[function_], after_.places[goal].at,
                       is_as_hot ? line_trust::other_callee : line_trust::moved_call};
    pasts_[goal] = place;
    is_moved_[place] = is_taken_[goal] = 1;
    has_moved = true;
  }

  void note_replacements(std::uint32_t place) {
    const source_place& before = olds_[place];
    const std::uint32_t now = new_place_of(place);
    if (now == no_index || before.is_outside() || after_.places[now].may_leave) return;
    if (!before.is_in_binary && keeps_some_call(before, now)) return;
    index_list added = after_.places[now].callees;
    for (const std::uint32_t callee : before.callees) std::erase(added, partners_[callee]);
    for (const std::uint32_t callee : callees_of(before)) {
      // An inlinee can vanish for want of instructions.
      if (callee == function_ || calls(now, callee) || (added.empty() && !contains(before.targets, callee)))
        continue;
      replaced.push_back({before.at, callee, added.size() == 1 ? added[0] : no_index});
      targets_[place].trust = std::min(targets_[place].trust, line_trust::other_callee);
    }
  }

  std::uint32_t function_;
  const std::vector<source_place>& olds_;
  const source_function& after_;
  index_span partners_;
  std::span<const index_list> new_callees_;
  const machine_code<>& code_;
  std::span<place_target> targets_;
  index_list& is_taken_;
  index_list pasts_, is_moved_;  // By new place, and by old one.
};

}  // namespace profcore::inline v1::stale::detail
