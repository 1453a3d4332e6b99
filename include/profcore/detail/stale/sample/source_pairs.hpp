#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/match/function_matcher.hpp"
#include "profcore/detail/stale/sample/call_changes.hpp"
#include "profcore/detail/stale/sample/line_matcher.hpp"
#include "profcore/detail/stale/sample/source_index.hpp"
#include "profcore/detail/stale/sample/twins.hpp"
#include "profcore/detail/stale/sample/weights.hpp"

namespace profcore::inline v1::stale::detail {

/// By old function: the weight of its lines that each new function was given.
using placed_weights = std::vector<table<std::uint32_t, double>>;

/// Pairs the source functions of two builds, and then the places of those that the profile has.
template <class = void>
class source_pairs {
 public:
  /// Without `old_code`, the old build is known only from its profile.
  source_pairs(const source_index<>& olds, const source_index<>& news, bool has_branches,
               const machine_code<>* old_code, const machine_code<>& new_code, const match_options& options)
      : olds_(olds),
        news_(news),
        new_code_(new_code),
        has_old_code_(old_code != nullptr),
        before_(build_of(olds)),
        after_(build_of(news)),
        pairs_(before_, after_),
        lines_(before_.partner, has_old_code_, has_branches),
        targets_(olds.functions.size()),
        is_taken_(news.functions.size()),
        has_changed_(olds.functions.size()),
        has_other_calls_(olds.functions.size()),
        is_tangled_(olds.functions.size()) {
    stages = function_matcher<>(pairs_, options).run();
    for (std::uint32_t i = 0; i < news.functions.size(); ++i) is_taken_[i].resize(news.functions[i].places.size());
    for (std::uint32_t i = 0; i < olds.functions.size(); ++i) targets_[i].resize(olds.functions[i].places.size());
    if (has_old_code_) count_namesakes(*old_code);
    if (has_old_code_) link_twins(twin_finder<>(*old_code, new_code, before_.partner));
    for (std::uint32_t i = 0; i < olds.functions.size(); ++i) {
      if (partner(i) != no_index && std::ranges::any_of(olds.functions[i].places, &source_place::is_in_profile))
        align_function(i, partner(i));
    }
    if (has_old_code_) follow_moved_code();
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

  /// Whether the copies of a function disagree on where its lines are now, as static functions of one name can.
  bool is_tangled(std::uint32_t old_function) const noexcept { return is_tangled_[old_function] != 0; }

  /// Whether some of the static functions of its name no longer have code of their own, and others do.
  bool has_fewer_namesakes(std::uint32_t old_function) const noexcept {
    return contains(with_fewer_namesakes_, old_function);
  }

  /// The lines of a tangled function are moved beforehand, copy by copy, so `at` is then a new place already.
  place_target target_of(std::uint32_t old_function, line_location at) const noexcept {
    return is_tangled(old_function) ? place_target{partner(old_function), at, 1}
                                    : usual_target_of(old_function, at);
  }

  place_target usual_target_of(std::uint32_t old_function, line_location at) const noexcept {
    const std::uint32_t index = olds_.functions[old_function].find(at);
    return index == no_index ? place_target{} : targets_[old_function][index];
  }

  /// False if it has all of its old places and no others, wherever they are and whatever the code looks like.
  bool has_changed(std::uint32_t old_function) const noexcept {
    return partner(old_function) == no_index || has_changed_[old_function] != 0;
  }
  /// Whether it no longer makes a call of the profile, or makes it in the place of another.
  bool has_other_calls(std::uint32_t old_function) const noexcept { return has_other_calls_[old_function] != 0; }
  /// Whether an old place is still there, but has stopped calling an old function.
  bool is_replaced(std::uint32_t old_function, line_location at, std::uint32_t old_callee) const noexcept {
    return replaced_.find(code_call{old_callee, at}.key(old_function)) != nullptr;
  }
  /// The new function that gets the calls of an old place to an old function, or `no_index`.
  std::uint32_t callee_at(std::uint32_t old_function, line_location at, std::uint32_t old_callee) const noexcept {
    const std::uint32_t* const other = replaced_.find(code_call{old_callee, at}.key(old_function));
    return other != nullptr ? *other : partner(old_callee);
  }
  /// Whether the routine of a new scope has its old instructions.
  bool is_twin(std::uint32_t scope) const noexcept { return contains(twins_, scope); }

  /// Whether each line of the profile is where it was. Code without a line has an offset too, which does not count.
  bool has_same_lines() const {
    const auto stays = [&](const source_place& place, const place_target& target) {
      return !place.is_in_profile || place.is_lineless() || (target.exists() && target.at == place.at) ||
             (!place.is_in_binary && (!target.exists() || is_lineless(target)));
    };
    for (std::uint32_t i = 0; i < olds_.functions.size(); ++i) {
      const std::vector<source_place>& places = olds_.functions[i].places;
      if (std::ranges::none_of(places, &source_place::is_in_profile)) continue;
      if (has_changed(i) || has_other_calls(i) || is_tangled(i) || !std::ranges::equal(places, targets_[i], stays))
        return false;
    }
    return true;
  }

  /// Leaves every place at its old offset.
  void keep_offsets() {
    for (std::uint32_t i = 0; i < olds_.functions.size(); ++i) {
      std::ranges::transform(olds_.functions[i].places, targets_[i].begin(),
                             [&](const source_place& place) { return place_target{partner(i), place.at, 1}; });
    }
  }

  bool is_lineless(const place_target& target) const noexcept {
    const source_function& owner = news_.functions[target.function];
    const std::uint32_t place = owner.find(target.at);
    return place != no_index && owner.places[place].is_lineless();
  }

  /// Whether a new place is the target of an old one.
  bool has_past(std::uint32_t new_function, std::uint32_t place) const noexcept {
    return is_taken_[new_function][place] != 0;
  }

  std::vector<stage_count> stages;
  std::vector<moved_place>
      tangled_places;  ///< Those of tangled functions, as routines that are unchanged show them.

 private:
  enum class part : std::uint8_t { body, outside, all };

  /// Comments and the function's name have no part in it.
  static std::uint64_t hash_of_code(const source_function& function) noexcept {
    std::uint64_t hash = function.checksum;
    for (const source_place& place : function.places) {
      if (place.is_outside()) continue;
      hash = mix(hash + 1, place.at.discriminator);
      for (const std::uint64_t look : place.looks) hash = mix(hash, look);
    }
    return hash;
  }

  /// A profile may have only some of a function's lines, and those can happen to be all of another's.
  bool may_be_unchanged(std::uint32_t old_function) const {
    const source_function& before = olds_.functions[old_function];
    const std::uint32_t namesake = news_.find(olds_.name_of(old_function));
    return before.checksum == 0 && namesake != no_index &&
           std::ranges::all_of(before.places, [&](const source_place& place) {
             return place.is_outside() || news_.functions[namesake].find(place.at) != no_index;
           });
  }

  build<> build_of(const source_index<>& side) const {
    constexpr std::size_t least_places = 4;
    std::vector<function_view> views;
    for (std::uint32_t i = 0; i < side.functions.size(); ++i) {
      const source_function& each = side.functions[i];
      function_view& view = views.emplace_back(function_view{
          side.label_of(i), {}, each.checksum, 0, size_of(each.places), each.places.size() < least_places});
      for (const source_place& place : each.places) {
        view.callees.insert(view.callees.end(), place.callees.begin(), place.callees.end());
        if (each.checksum == 0 && !place.is_outside()) view.hash = mix(view.hash + 1, key_of(place.at));
      }
      view.is_body_exact = has_old_code_;
      view.is_body_telling = has_old_code_ && !view.is_trivial;
      view.body = has_old_code_ ? hash_of_code(each) : &side == &olds_ && may_be_unchanged(i) ? 0 : view.hash;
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

  void link(std::uint32_t from, std::uint32_t to, const aligned_pair& places) {
    place_target& target = targets_[from][places.old_index];
    if (target.exists() || std::exchange(is_taken_[to][places.new_index], 1U) != 0) return;
    target = {to, news_.functions[to].places[places.new_index].at, std::min(places.score, 1.0)};
  }

  /// The places that have no partner yet.
  place_list free_places(bool is_old, std::uint32_t function, part which = part::body) const {
    place_list free{(is_old ? olds_ : news_).functions[function], {}};
    for (std::uint32_t i = 0; i < free.owner.places.size(); ++i) {
      if ((which == part::all || free.owner.places[i].is_outside() == (which == part::outside)) &&
          !(is_old ? targets_[function][i].exists() : has_past(function, i)))
        free.places.push_back(i);
    }
    return free;
  }

  void count_namesakes(const machine_code<>& old_code) {
    const auto routines = new_code_.routines_by_function();
    for (const routine& each : old_code.routines) {
      const std::uint32_t function = old_code.scopes[each.scope].function;
      const routine* const* const now = routines.find(partner(function));
      if (now != nullptr && (*now)->namesakes < each.namesakes) with_fewer_namesakes_.push_back(function);
    }
    make_set(with_fewer_namesakes_);
  }

  void link_twins(twin_finder<> found) {
    twins_ = std::move(found.twins);
    make_set(twins_);
    const auto places_of = [&](const moved_place& each) {
      return aligned_pair{olds_.functions[each.function].find(each.from),
                          news_.functions[partner(each.function)].find(each.to), 1};
    };
    for (const moved_place& each : found.places) {
      const std::uint32_t to = partner(each.function);
      const aligned_pair places = places_of(each);
      link(each.function, to, places);
      place_target& target = targets_[each.function][places.old_index];
      if ((target.exists() && target.at == each.to) ||
          olds_.functions[each.function].places[places.old_index].is_lineless())
        continue;
      is_tangled_[each.function] = is_taken_[to][places.new_index] = 1;
      if (!target.exists()) target = {to, each.to, 1};
    }
    for (const moved_place& each : found.borrowed) link(each.function, partner(each.function), places_of(each));
    for (const moved_place& each : found.places) {
      if (is_tangled(each.function)) tangled_places.push_back(each);
    }
  }

  /// Whether a new place can make the calls that the profile has at an old one.
  bool has_calls_of(std::uint32_t from, const source_place& before, const source_place& now) const {
    return now.may_leave || std::ranges::all_of(before.callees, [&](std::uint32_t each) {
             return each == from || has_callee(now, partner(each), new_code_);
           });
  }

  /// How many places of a new function have the line of another function's code.
  std::ptrdiff_t borrowed_places(std::uint32_t function) const {
    return std::ranges::count_if(news_.functions[function].places,
                                 [](const source_place& each) { return each.is_lineless() && !each.is_line_zero; });
  }

  /// Whether the new function has each line of the profile. A profile does not show which of its places are no
  /// lines.
  bool fits_as_it_is(std::uint32_t from, std::uint32_t to) const {
    const source_function& after = news_.functions[to];
    auto spare = borrowed_places(to);
    return std::ranges::all_of(olds_.functions[from].places, [&](const source_place& place) {
      const std::uint32_t same = after.find(place.at);
      if (same == no_index) return place.is_outside() || (place.callees.empty() && spare-- > 0);
      return has_calls_of(from, place, after.places[same]);
    });
  }

  /// Links the places in order if only the gaps between their lines have changed, as by comments.
  bool link_in_order(std::uint32_t from, std::uint32_t to) {
    place_list olds = free_places(true, from);
    const place_list news = free_places(false, to);
    // A line that is borrowed from a function further down looks like the last of this one.
    for (auto spare = borrowed_places(to); !has_old_code_ && spare > 0 && olds.places.size() > news.places.size();
         --spare)
      olds.places.pop_back();
    const bool is_alike = std::ranges::equal(olds.places, news.places, [&](std::uint32_t i, std::uint32_t j) {
      const source_place &before = olds.owner.places[i], &now = news.owner.places[j];
      return before.at.discriminator == now.at.discriminator && has_calls_of(from, before, now) &&
             (!has_old_code_ || (before.looks == now.looks && before.columns == now.columns));
    });
    for (std::size_t i = 0; is_alike && i < olds.places.size(); ++i)
      link(from, to, {olds.places[i], news.places[i], 1});
    return is_alike;
  }

  void keep_places(std::uint32_t from, std::uint32_t to) {
    const std::vector<source_place>& places = olds_.functions[from].places;
    for (std::uint32_t i = 0; i < places.size(); ++i) {
      const std::uint32_t same = news_.functions[to].find(places[i].at);
      if (same != no_index) is_taken_[to][same] = 1;
      if (same != no_index || olds_.functions[from].checksum != 0) targets_[from][i] = {to, places[i].at, 1};
    }
  }

  void align_function(std::uint32_t from, std::uint32_t to) {
    // Probes keep their numbers for as long as the checksum holds.
    const std::uint64_t checksum = olds_.functions[from].checksum;
    const bool fits =
        checksum != 0 ? checksum == news_.functions[to].checksum : !has_old_code_ && fits_as_it_is(from, to);
    const auto align = [&](part old_part, part new_part, double move_cost) {
      for (const aligned_pair& each :
           lines_.align_body(free_places(true, from, old_part), free_places(false, to, new_part), move_cost))
        link(from, to, each);
    };
    const bool is_in_order = !fits && checksum == 0 && link_in_order(from, to);
    if (fits) {
      keep_places(from, to);
    } else if (!is_in_order) {
      align(part::body, part::body, line_points::moved_line);
      // A place that the old binary lacks as well is no sign of a change.
      const auto is_gone = [&](std::uint32_t i) {
        return !has_old_code_ || olds_.functions[from].places[i].is_in_binary;
      };
      const bool has_leftovers =
          std::ranges::any_of(free_places(true, from).places, is_gone) || !free_places(false, to).places.empty();
      has_changed_[from] = checksum != 0 || has_leftovers ? 1 : 0;
    }
    align(fits || is_in_order ? part::all : part::outside, part::outside, 0);
    link_line_zero(from, to);
    if (!has_changed(from)) {
      for (place_target& each : targets_[from]) each.trust = 1;
    }
    if (is_tangled(from)) return;
    const call_changes<> calls(from, olds_, news_, pairs_, new_code_, targets_[from], is_taken_[to]);
    for (const replaced_call& each : calls.replaced)
      replaced_[code_call{each.old_callee, each.at}.key(from)] = each.new_callee;
    has_other_calls_[from] = calls.has_moved || !calls.replaced.empty() ? 1 : 0;
  }

  /// What a profile has before a function's first line, and its binary does not, is taken for line 0.
  void link_line_zero(std::uint32_t from, std::uint32_t to) {
    const std::vector<source_place>&olds = olds_.functions[from].places, &news = news_.functions[to].places;
    const auto zero = std::ranges::find(news, true, &source_place::is_line_zero);
    for (std::size_t i = 0; i < olds.size() && zero != news.end(); ++i) {
      const line_location at{zero->at.offset, olds[i].at.discriminator};
      if (olds[i].is_outside() && !olds[i].is_in_binary && !targets_[from][i].exists() &&
          news_.functions[to].find(at) != no_index)
        targets_[from][i] = {to, at, 1};
    }
  }

  /// Each round finds runs of lines that are in order among themselves.
  void align_strays(std::uint32_t from, std::uint32_t to) {
    constexpr int most_rounds = 3;
    for (int round = 0; round < most_rounds; ++round) {
      const std::vector<aligned_pair> found = lines_.align_strays(free_places(true, from), free_places(false, to));
      if (found.empty()) return;
      for (const aligned_pair& each : found) link(from, to, each);
    }
  }

  /// Code moves into a new callee when a function is split, and into the caller when one is dissolved.
  void follow_moved_code() {
    constexpr std::size_t most_relatives = 8;  // Keeps the work linear.
    for (std::uint32_t from = 0; from < olds_.functions.size(); ++from) {
      if (olds_.functions[from].weight == 0) continue;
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
      for (std::size_t i = 0; i < std::min(relatives.size(), most_relatives); ++i) align_strays(from, relatives[i]);
    }
  }

  const source_index<>&olds_, &news_;
  const machine_code<>& new_code_;
  bool has_old_code_;
  build<> before_, after_;
  pairing<> pairs_;
  line_matcher<> lines_;
  std::vector<std::vector<place_target>> targets_;         // By old function and place.
  std::vector<index_list> is_taken_;                       // By new function and place.
  index_list has_changed_, has_other_calls_, is_tangled_;  // By old function.
  index_list twins_, with_fewer_namesakes_;                // Sets.
  table<word_pair, std::uint32_t> replaced_;  // By old function, place and callee: the new callee, if there is one.
};

}  // namespace profcore::inline v1::stale::detail
