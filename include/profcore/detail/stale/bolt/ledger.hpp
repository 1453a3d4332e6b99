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
      const bool is_gone = pairs_.before.is_free(callee), is_called = contains(callees, call.callee);
      const auto executions = static_cast<double>(pairs_.before[callee].executions);
      const double entries = placed.old_entries[a];
      const std::uint32_t part = entries > 0 ? olds.steps[call.inside].part : 0;
      const double likeness = entries > 0 ? found.found_of_old(part) : 0;
      // Some blocks look alike by chance, which is all that a caller shows whose own were not found.
      const bool is_chancy = found.found_of_old(0) < copies::least_resemblance;
      if (is_gone && likeness < (is_chancy ? copies::least_found : copies::least_resemblance)) {
        const bool is_inlined = has_grown_by_callee(olds, a, placed.old_steps[a], found);
        takings_.push_back({callee, caller, is_inlined ? holders[0] : no_index,
                            std::min(1.0, (is_inlined ? placed.old_steps[a] : entries) / executions)});
        continue;
      }
      const bool needs_proof =
          is_unchanged(callee) || (!is_gone && contains(callees, 0U) && !(is_called && call.is_reshaped));
      const bool needs_more = is_unchanged(callee) || is_chancy;
      if (needs_proof && likeness < (needs_more ? copies::least_found : copies::least_found_of_changed)) continue;
      if (entries > 0)
        takings_.push_back(
            {callee, caller, found.main_holder(part, holders), olds.parts[part].scale * entries / call.count});
      const double unmade = (placed.old_steps[a] - entries) / executions;
      if (unmade > 0 && !is_gone && !needs_proof && !is_called)
        takings_.push_back({callee, caller, no_index, std::min(1.0, unmade)});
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

  /// Accounts for what the functions have on top of what they kept.
  void note_gains() {
    for (const function_match& match : pairs_.matches) {
      function_report& entry = account_[match.old_index];
      if (entry.fate == fate::invalid) continue;
      const std::uint64_t weight = bolt::weight_of(*profiles_[match.new_index]);
      entry.gained = weight - std::min(weight, entry.kept());
    }
  }

  void add(std::uint32_t new_index, bolt::function counts) {
    std::optional<bolt::function>& known = profiles_[new_index];
    if (!is_fixed(new_index)) known = known ? sum_of(*std::move(known), std::move(counts)) : std::move(counts);
  }

  void multiply(std::uint32_t new_index, double factor) {
    if (profiles_[new_index] && !is_fixed(new_index)) scale(*profiles_[new_index], factor);
  }

 private:
  /// The account is of weight, and so could not tell of a change to an unchanged function that has none.
  bool is_fixed(std::uint32_t new_index) const noexcept {
    const std::uint32_t old_index = pairs_.after.partner[new_index];
    return is_unchanged(old_index) && account_[old_index].weight == 0;
  }

  /// A small callee leaves no block as it was when it is inlined, but its instructions run where its call was. That
  /// place is known only if the caller's blocks were found, or if it has just one.
  bool has_grown_by_callee(const bolt_route<>& olds, std::uint32_t call, double runs,
                           const findings<>& found) const {
    const bolt::function& callee = pairs_.before[olds.origins[call].callee];
    if (callee.block_count > copies::small_callee) return false;
    if (found.resemblance() < copies::least_resemblance && olds.steps[call].places > 1) return false;
    std::uint32_t block = call;
    while (olds.steps[block].kind == route<>::kind::call) ++block;
    const double growth = found.growth_at(call) + found.growth_at(block);
    return growth > copies::least_growth * runs * instructions_per_call(callee);
  }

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
    if (new_index != no_index) multiply(new_index, left);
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
