#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "profcore/detail/match/account.hpp"
#include "profcore/detail/stale/bolt/findings.hpp"
#include "profcore/detail/stale/bolt/function_counts.hpp"

namespace profcore::inline v1::stale::detail {

/// A share of an old function's counts that a changed caller now has, since it holds the code.
struct taking {
  std::uint32_t from, by;  ///< Old functions.
  std::uint32_t to;        ///< A new function, or `no_index` for calls that are just gone.
  double share;
};

/// The share of its counts that each old function keeps. A caller that is inlined itself takes less, since its own
/// callers take from its callees in its place. `takings` is adjusted to that, so that it adds up.
template <class = void>
std::vector<double> settle_takings(std::vector<taking>& takings, std::size_t functions) {
  std::vector<double> left(functions, 1), taken, callers_left;
  for (int round = 0; round <= copies::depth; ++round) {
    taken.assign(functions, 0);
    callers_left = left;
    for (const taking& each : takings) taken[each.from] += each.share * callers_left[each.by];
    for (std::size_t i = 0; i < functions; ++i) left[i] = std::max(0.0, 1 - taken[i]);
  }
  for (taking& each : takings) each.share *= callers_left[each.by] / std::max(1.0, taken[each.from]);
  return left;
}

/// The counts that pass between functions. It changes the new profiles and the account together.
template <class = void>
class ledger {
 public:
  /// `account` is by old function, and `profiles` by new function.
  ledger(const bolt_pairing<>& pairs, std::span<function_report> account,
         std::span<std::optional<bolt::function>> profiles)
      : pairs_(pairs), account_(account), profiles_(profiles) {}

  bool is_unchanged(std::uint32_t old_index) const noexcept {
    return old_index != no_index &&
           (account_[old_index].fate == fate::exact || account_[old_index].fate == fate::renamed);
  }

  void note_gift(std::uint32_t from, std::uint32_t to, bolt::function counts) {
    gifts_.push_back({from, to, std::move(counts)});
  }

  /// Takes from the callees whose copies were entered. A call that just found no place may still be made
  /// indirectly, so that needs proof. Only a callee that has changed too, and that its caller can no longer reach,
  /// needs none, and it also loses the calls that are gone.
  void note_takings(const bolt_route<>& olds, const bolt_route<>& news, const placement& placed,
                    const findings<>& found, const index_list& holders) {
    index_list callees;
    for (const route<>::step& each : news.steps) {
      if (each.kind == route<>::kind::call) callees.push_back(each.callee);
    }
    make_set(callees);
    const std::uint32_t caller = olds.parts[0].function;
    for (std::uint32_t a = route<>::start; a < olds.steps.size(); ++a) {
      const route<>::step& call = olds.steps[a];
      const std::uint32_t callee = olds.origins[a].callee;
      if (callee == no_index || callee == caller || pairs_.before[callee].executions == 0) continue;
      const bool has_partner = !pairs_.before.is_free(callee), is_called = contains(callees, call.callee);
      const bool needs_proof =
          is_unchanged(callee) || (has_partner && contains(callees, 0U) && !(is_called && call.is_reshaped));
      if (placed.old_entries[a] > 0) {
        const std::uint32_t part = olds.steps[call.inside].part;
        if (needs_proof && found.found_of_old(part) <
                               (is_unchanged(callee) ? copies::least_found : copies::least_found_of_changed))
          continue;
        // A function that is gone has not moved just because its copy was passed.
        const bool is_lost = !has_partner && found.found_of_old(part) < copies::least_resemblance;
        takings_.push_back({callee, caller, is_lost ? no_index : found.main_holder(part, holders),
                            olds.parts[part].scale * placed.old_entries[a] / call.count});
      }
      const double gone =
          (placed.old_steps[a] - placed.old_entries[a]) / static_cast<double>(pairs_.before[callee].executions);
      if (gone > 0 && has_partner && !needs_proof && !is_called)
        takings_.push_back({callee, caller, no_index, std::min(1.0, gone)});
    }
  }

  /// A block without a partner is lost.
  void note_destinations(function_report& entry, const findings<>& found, const index_list& holders) const {
    double kept = 0;
    for (const auto& [new_part, weight] : found.weights_of(0)) {
      if (holders[new_part] == no_index) continue;
      new_part == 0 ? void(kept = weight)
                    : note_move(entry, pairs_.after[holders[new_part]].name, to_count(weight));
    }
    note_loss(entry, entry.kept() - std::min(entry.kept(), to_count(kept)));
  }

  /// Moves what was taken and given.
  void settle() {
    const std::vector<double> left = settle_takings(takings_, account_.size());
    std::sort(takings_.begin(), takings_.end(), [](const taking& a, const taking& b) {
      return std::tie(a.from, a.share, a.to) < std::tie(b.from, b.share, b.to);
    });
    for (std::size_t first = 0, end = 0; first < takings_.size(); first = end) {
      while (end < takings_.size() && takings_[end].from == takings_[first].from) ++end;
      give_up(std::span(takings_).subspan(first, end - first), left[takings_[first].from]);
    }
    for (gift& each : gifts_) {
      if (left[each.from] < 1) scale(each.counts, left[each.from]);
      add(each.to, std::move(each.counts));
    }
  }

  /// Accounts for what the unchanged functions have on top of what they kept.
  void note_gains() {
    for (const function_match& match : pairs_.matches) {
      function_report& entry = account_[match.old_index];
      if (!is_unchanged(static_cast<std::uint32_t>(match.old_index))) continue;
      const std::uint64_t weight = bolt::weight_of(*profiles_[match.new_index]);
      entry.gained = weight - std::min(weight, entry.kept());
    }
  }

  void add(std::uint32_t new_index, bolt::function counts) {
    std::optional<bolt::function>& known = profiles_[new_index];
    known = known ? sum_of(*std::move(known), std::move(counts)) : std::move(counts);
  }

 private:
  /// Counts for a callee, from code that its changed caller had itself.
  struct gift {
    std::uint32_t from, to;  // An old function, and a new one.
    bolt::function counts;
  };

  /// Takes from one function. The heaviest taking is last.
  void give_up(std::span<const taking> takings, double left) {
    const std::uint32_t old_index = takings[0].from, new_index = pairs_.before.partner[old_index];
    function_report& entry = account_[old_index];
    const auto part_of = [](std::uint64_t weight, double share) {
      return std::min(weight, to_count(static_cast<double>(weight) * share));
    };
    if (new_index != no_index && profiles_[new_index]) scale(*profiles_[new_index], left);
    const std::uint64_t stays = is_unchanged(old_index)
                                    ? std::min(entry.weight, bolt::weight_of(*profiles_[new_index]))
                                    : part_of(entry.weight, left);
    entry.lost = part_of(entry.lost, left);
    for (const moved_weight& each : std::exchange(entry.moves, {}))
      note_move(entry, each.to, part_of(each.weight, left));
    std::uint64_t leaving = entry.weight - stays;
    for (const taking& each : takings) {
      const std::uint64_t weight =
          &each == &takings.back() ? leaving : std::min(leaving, part_of(entry.weight, each.share));
      leaving -= weight;
      if (each.to == no_index) {
        note_loss(entry, weight);
      } else if (each.to != new_index) {  // A reshaped callee's copy gives back to it.
        note_move(entry, pairs_.after[each.to].name, weight);
      }
    }
    if (entry.fate != fate::unmatched || entry.moves.empty()) return;
    note_loss(entry, stays);
    entry.fate = fate::inferred;
    entry.evidence = "its blocks are in " + entry.moves.back().to;
  }

  const bolt_pairing<>& pairs_;
  std::span<function_report> account_;
  std::span<std::optional<bolt::function>> profiles_;
  std::vector<taking> takings_;
  std::vector<gift> gifts_;
};

}  // namespace profcore::inline v1::stale::detail
