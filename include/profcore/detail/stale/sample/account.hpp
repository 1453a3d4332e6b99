// The account of a sample profile, read off the profile that was made.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/match/account.hpp"
#include "profcore/detail/stale/sample/old_samples.hpp"
#include "profcore/detail/stale/sample/source_pairs.hpp"

namespace profcore::inline v1::stale::detail {

template <class = void>
class sample_accountant {
 public:
  /// `made` has the names of `news`.
  sample_accountant(const old_samples<>& samples, const source_index<>& olds, const source_index<>& news,
                    const source_pairs<>& pairs, std::span<const sample::function> made)
      : olds_(olds), news_(news), pairs_(pairs), holdings_(news.functions.size()) {
    add(samples.profile.functions, &holding::before,
        [&](const sample::function_name& name) { return pairs.partner(samples.id_of(name)); });
    add(made, &holding::after, [&](const sample::function_name& name) { return news.find(name.text()); });
  }

  report run(const placed_weights& placed) const {
    report out{.stages = pairs_.stages, .family = profile_family::sample};
    std::vector<const function_match*> match_of(olds_.functions.size());
    for (const function_match& each : pairs_.matches()) match_of[each.old_index] = &each;
    for (std::uint32_t i = 0; i < olds_.functions.size(); ++i) {
      if (!olds_.functions[i].is_in_profile) continue;
      function_report& entry =
          out.functions.emplace_back(unmatched_function(olds_.label_of(i), olds_.functions[i].weight));
      if (match_of[i] != nullptr) note_partner(entry, *match_of[i], news_.label_of(pairs_.partner(i)));
      keeps_its_places(i) ? follow_copies(pairs_.partner(i), entry) : follow_places(i, placed[i], entry);
    }
    sum_up(out);
    return out;
  }

 private:
  /// The weight of a function's own lines within one top-level function.
  struct holding {
    wide_sum before, after;
  };

  void add(std::span<const sample::function> tops, wide_sum holding::* side,
           function_ref<std::uint32_t(const sample::function_name&)> new_function) {
    for (const sample::function& top : tops) {
      const std::uint32_t host = new_function(top.name);
      sample::detail::walk(top, [&](const sample::function& each) {
        if (const std::uint32_t function = new_function(each.name); function != no_index)
          holdings_[function][host].*side += own_weight_of(each);
      });
    }
  }

  std::uint64_t weight_made_for(std::uint32_t new_function) const noexcept {
    wide_sum weight;
    for (const auto& [host, held] : holdings_[new_function]) weight += held.after;
    return weight.saturated();
  }

  bool keeps_its_places(std::uint32_t function) const {
    const source_function& before = olds_.functions[function];
    const std::uint32_t partner = pairs_.partner(function);
    const auto is_gone = [&](std::uint32_t callee) { return pairs_.partner(callee) == no_index; };
    return partner != no_index && !is_rewritten(function) && !pairs_.has_other_calls(function) &&
           !pairs_.is_tangled(function) && before.checksum == news_.functions[partner].checksum &&
           std::ranges::equal(
               before.places, pairs_.targets_of(function),
               [&](const source_place& place, const place_target& target) {
                 if (std::ranges::any_of(place.targets, is_gone)) return false;
                 return place.weight == 0 || place.is_outside() ||
                        (target.function == partner && (target.at == place.at || pairs_.is_lineless(target)));
               });
  }

  /// What one top-level function has less of these lines has moved to those that have more.
  void follow_copies(std::uint32_t function, function_report& entry) const {
    const auto excess = [](wide_sum a, wide_sum b) { return a.saturated() - std::min(a, b).saturated(); };
    entry.fate = kept_fate(entry);
    std::uint64_t missing = 0;
    for (const auto& [host, held] : holdings_[function])
      missing = saturating_add(missing, excess(held.before, held.after));
    for (const auto& [host, held] : holdings_[function]) {
      const std::uint64_t more = excess(held.after, held.before), moved = std::min(more, missing);
      if (moved != 0) note_move(entry, news_.label_of(host), moved);
      missing -= moved;
      entry.gained = saturating_add(entry.gained, more - moved);
    }
    note_loss(entry, missing);
  }

  /// Lines that look unlike are still paired in order, which is mere chance if hardly any look alike.
  bool is_rewritten(std::uint32_t function) const {
    const source_function& before = olds_.functions[function];
    if (!pairs_.has_old_code() || before.checksum != 0) return false;
    double placed = 0, alike = 0;
    for (std::size_t i = 0; i < before.places.size(); ++i) {
      const source_place& place = before.places[i];
      const place_target& target = pairs_.targets_of(function)[i];
      const std::uint32_t found = target.exists() ? news_.functions[target.function].find(target.at) : no_index;
      if (found == no_index || place.is_outside() || !place.is_in_binary) continue;
      const source_place& now = news_.functions[target.function].places[found];
      placed += place.weight.real();
      alike += place.weight.real() *
               std::max(shared_part(place.looks, now.looks), shared_part(place.columns, now.columns));
    }
    return alike < line_trust::least_resemblance * placed;
  }

  /// The flow between blocks may have overruled what was placed, so a function keeps no more than it has.
  void follow_places(std::uint32_t function, const table<std::uint32_t, double>& placed,
                     function_report& entry) const {
    const std::uint32_t partner = pairs_.partner(function);
    std::uint64_t kept = 0;
    for (const auto& [to, weight] : placed) {
      const std::uint64_t found = std::min(to_count(weight), weight_made_for(to));
      to == partner ? void(kept = is_rewritten(function) ? 0 : found) : note_move(entry, news_.label_of(to), found);
    }
    note_loss(entry, entry.kept() - std::min(kept, entry.kept()));
    if (partner != no_index) {
      entry.gained = weight_made_for(partner) - entry.kept();
      const bool is_all_lost = entry.lost == entry.weight && entry.weight != 0;
      entry.fate = is_all_lost && entry.gained == 0 ? fate::invalid : fate::inferred;
    } else if (!entry.moves.empty()) {
      entry.fate = fate::inferred;
      entry.evidence = concat({"its lines are in ", std::ranges::max(entry.moves, {}, &moved_weight::weight).to});
    }
  }

  const source_index<>&olds_, &news_;
  const source_pairs<>& pairs_;
  std::vector<table<std::uint32_t, holding>> holdings_;  // By new function, and the top-level one that holds it.
};

}  // namespace profcore::inline v1::stale::detail
