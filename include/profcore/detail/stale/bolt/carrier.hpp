#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "profcore/detail/match/account.hpp"
#include "profcore/detail/match/lookalikes.hpp"
#include "profcore/detail/match/replay.hpp"
#include "profcore/detail/stale/bolt/added_calls.hpp"
#include "profcore/detail/stale/bolt/copies.hpp"
#include "profcore/detail/stale/bolt/function_counts.hpp"
#include "profcore/detail/stale/bolt/ledger.hpp"
#include "profcore/detail/stale/bolt/placed_counts.hpp"
#include "profcore/detail/stale/bolt/validity.hpp"

namespace profcore::inline v1::stale::detail {

/// Builds the new build's profile from paired functions, and accounts for each old one.
///
/// An unchanged function keeps its counts, and a changed one has them replayed on its new code. Counts pass between
/// two functions only where that replay finds the code of one in the other, and a callee gains those of added
/// calls.
template <class = void>
class carrier {
  using side = bolt_route<>::side;

 public:
  /// `account` lists the old functions in order. Functions of more than `most_blocks`, or with edges and calls out
  /// of all proportion to that, are not inferred.
  carrier(const bolt_pairing<>& pairs, bool has_samples, std::uint32_t most_blocks,
          std::span<function_report> account)
      : pairs_(pairs),
        has_samples_(has_samples),
        most_blocks_(most_blocks),
        account_(account),
        known_(pairs),
        profiles_(pairs.after.functions.size()),
        ledger_(pairs, account, profiles_) {
    for (const function_match& match : pairs.matches) {
      const bolt::function &before = pairs.before.functions[match.old_index],
                           &after = pairs.after.functions[match.new_index];
      const bool is_unchanged = validity_check<>(before, after).is_valid();
      account[match.old_index].fate = is_unchanged ? kept_fate(account[match.old_index]) : fate::invalid;
      if (is_unchanged) known_.calls.learn_stubs(before, after);
    }
  }

  /// The work that `run` has before it, in blocks and edges and calls of changed functions.
  std::uint64_t changed_size() const noexcept {
    std::uint64_t size = 0;
    for (const function_match& match : pairs_.matches) {
      if (account_[match.old_index].fate == fate::invalid && can_infer(static_cast<std::uint32_t>(match.new_index)))
        size += pairs_.before.sizes[match.old_index] + pairs_.after.sizes[match.new_index];
    }
    return size;
  }

  /// In the description's order.
  std::vector<bolt::function> run() {
    for (const function_match& match : pairs_.matches) {
      const auto old_index = static_cast<std::uint32_t>(match.old_index);
      ledger_.is_unchanged(old_index) ? keep(old_index) : infer(old_index);
    }
    ledger_.settle();
    follow_added_calls(pairs_, profiles_, ledger_);
    ledger_.note_gains();
    count_newcomers();
    std::vector<bolt::function> functions;
    for (std::optional<bolt::function>& each : profiles_) {
      if (each) functions.push_back(*std::move(each));
    }
    return functions;
  }

 private:
  /// A replay takes 9 bytes and some 60 ns for each.
  static constexpr std::uint64_t most_cells = 1 << 24;

  bool can_infer(std::uint32_t new_index) const noexcept {
    const bolt::function& after = pairs_.after[new_index];
    return !after.blocks.empty() && after.blocks[0].id == 0 && after.blocks.size() <= most_blocks_ &&
           pairs_.after.sizes[new_index] <= 25 * std::uint64_t{most_blocks_};
  }

  /// The counts stay. All that names or describes code becomes the new build's.
  void keep(std::uint32_t old_index) {
    const bolt::function& after = pairs_.after[pairs_.before.partner[old_index]];
    bolt::function kept = pairs_.before[old_index];
    kept.name = after.name;
    kept.id = after.id;
    kept.is_rewritable = true;
    known_.calls.renumber(kept, after);
    const bool takes_probes = guid_of(after) != 0 || kept.name != pairs_.before[old_index].name;
    if (takes_probes) copy_probes(after, kept);
    for (bolt::block& block : kept.blocks) {
      const std::uint32_t index = find_block(after, block.id);
      if (index == no_index) continue;
      if (block.hash != 0 && after.blocks[index].hash != 0) block.hash = after.blocks[index].hash;
      if (takes_probes) copy_probes(after.blocks[index], block);
    }
    profiles_[pairs_.before.partner[old_index]] = std::move(kept);
  }

  /// Pairs the blocks that have one number.
  static index_list same_places(const route<>& olds, const route<>& news) {
    table<std::uint64_t, std::uint32_t> steps;  // A block is the last step in its place.
    for (std::uint32_t b = route<>::start; b < news.steps.size(); ++b) steps[news.steps[b].place] = b;
    index_list partners(olds.steps.size(), no_index);
    for (std::uint32_t a = route<>::start; a < olds.steps.size(); ++a) {
      const std::uint32_t* const same = steps.find(olds.steps[a].place);
      if (same != nullptr && olds.steps[a].kind != route<>::kind::call) partners[a] = *same;
    }
    return partners;
  }

  placement place(bolt_route<>& olds, bolt_route<>& news, double entries) const {
    const bolt::function& before = olds.build[olds.parts[0].function];
    validity_check<> fit(before, news.build[news.parts[0].function]);
    if (fit.has_same_blocks()) return place_by_partners(olds, news, same_places(olds, news));
    placement placed;
    if (!has_samples_ && static_cast<double>(before.blocks.size()) >= points::telling_shape &&
        fit.has_same_shape()) {
      placed = place_by_partners(olds, news, same_places(olds, news));
    } else if (has_samples_ || prospects<>::cells_for(olds, news) > most_cells) {
      return place_by_partners(olds, news, lookalike_matcher<>(olds, news).run());
    } else {
      add_copies(olds, news, most_cells);
      placed = replay<>(olds, news).run(entries);
    }
    add_moved_code(olds, news, placed);
    return placed;
  }

  /// Without one, a rewritten function shares only its name with its partner, as the `main` of two programs does.
  bool has_paired_neighbour(std::uint32_t old_index) const noexcept {
    const auto is_paired = [&](std::uint32_t other) { return other != old_index && !pairs_.before.is_free(other); };
    return std::ranges::any_of(pairs_.before.callers[old_index], is_paired) ||
           std::ranges::any_of(pairs_.before.callees[old_index], is_paired);
  }

  void infer(std::uint32_t old_index) {
    const std::uint32_t new_index = pairs_.before.partner[old_index];
    const bolt::function& before = pairs_.before[old_index];
    if (!can_infer(new_index)) return;
    bolt_route<> olds(known_, side::before, old_index), news(known_, side::after, new_index);
    const auto entries = static_cast<double>(before.executions);
    const placement placed = place(olds, news, entries);
    const findings<> found(olds, news, placed);
    // The blocks of a function that hardly resembles its new self are paired by chance.
    const bool has_hashes = !before.blocks.empty() && before.blocks[0].hash != 0;
    const bool is_rewritten = has_hashes && found.resemblance() < copies::least_resemblance;
    if (is_rewritten && account_[old_index].weight != 0 && !has_paired_neighbour(old_index) &&
        !found.holds_callee())
      return;
    const placed_counts<> counts(olds, news, placed, known_.calls);
    bolt::function made = has_samples_ ? counts.samples() : counts.branches(news.parts[0], entries);
    if (has_samples_) made.executions = before.executions;
    made.external_entries = std::min(before.external_entries, made.executions);
    if (made.executions == 0 && bolt::weight_of(made) == 0 && bolt::weight_of(before) != 0) return;
    profiles_[new_index] = std::move(made);
    account_[old_index].fate = fate::inferred;

    index_list holders(news.parts.size(), no_index);  // By new part: the function that gets its counts.
    holders[0] = new_index;
    for (std::size_t i = 1; i < news.parts.size(); ++i) {
      const auto& part = news.parts[i];
      const bool lacks_proof =
          ledger_.is_unchanged(pairs_.after.partner[part.function]) && found.found_of_new(i) < copies::least_found;
      if (placed.new_entries[part.call] < 0.5 || !can_infer(part.function) || lacks_proof) continue;
      holders[i] = part.function;
      ledger_.note_gift(old_index, part.function, counts.branches(part, placed.new_entries[part.call]));
    }
    ledger_.note_takings(olds, news, placed, found, holders);
    if (is_rewritten) holders.assign(holders.size(), no_index);
    ledger_.note_destinations(account_[old_index], found, holders);
  }

  /// A function without a past runs as often as it is called. Its counts are a guess, but for those of its gifts.
  void count_newcomers() {
    std::vector<double> arrivals(profiles_.size());
    for (const std::optional<bolt::function>& each : profiles_) {
      if (each) count_calls(*each, pairs_.after, arrivals);
    }
    const index_list callers_first = postorder(size_of(profiles_), [&](std::uint32_t index, std::uint32_t nth) {
      const index_list& callers = pairs_.after.callers[index];
      return pairs_.after.is_free(index) && nth < callers.size() ? callers[nth] : no_index;
    });
    for (const std::uint32_t index : callers_first) {
      const double known = profiles_[index] ? entries_from_others(*profiles_[index]) : 0,
                   more = arrivals[index] - known;
      if (!pairs_.after.is_free(index) || more < 1 || !can_infer(index)) continue;
      bolt::function added = guess(index, more);
      count_calls(added, pairs_.after, arrivals);
      ledger_.add(index, std::move(added));
    }
  }

  bolt::function guess(std::uint32_t new_index, double entries) const {
    const bolt_route<> olds(known_, side::before, no_index), news(known_, side::after, new_index);
    const placement placed = replay<>(olds, news).run(entries);
    return placed_counts<>(olds, news, placed, known_.calls).branches(news.parts[0], entries);
  }

  const bolt_pairing<>& pairs_;
  bool has_samples_;
  std::uint32_t most_blocks_;
  std::span<function_report> account_;
  survey<> known_;
  std::vector<std::optional<bolt::function>> profiles_;  // By new function.
  ledger<> ledger_;
};

}  // namespace profcore::inline v1::stale::detail
