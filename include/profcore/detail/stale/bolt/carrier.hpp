#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/match/inference.hpp"
#include "profcore/detail/stale/bolt/call_ledger.hpp"
#include "profcore/detail/stale/bolt/function_counts.hpp"
#include "profcore/detail/stale/bolt/graph_builder.hpp"
#include "profcore/detail/stale/bolt/validity.hpp"
#include "profcore/stale/report.hpp"

namespace profcore::inline v1::stale::detail {

/// Builds the new build's profile from paired functions.
///
/// Inlining moves code between functions. So a changed function's blocks are sought in its old self and in the old
/// callees that it no longer calls, and those of a function with new callers are sought in its caller's old self.
template <class = void>
class carrier {
 public:
  struct outcome {
    stale::fate fate = fate::unmatched;
    std::uint32_t inlined_into = no_index;
  };

  /// Functions of more than `most_blocks` are not inferred.
  carrier(const bolt_pairing<>& pairs, bool has_samples, std::uint32_t most_blocks)
      : pairs_(pairs),
        has_samples_(has_samples),
        most_blocks_(most_blocks),
        calls_(pairs),
        graphs_(pairs, calls_),
        ledger_(pairs),
        outcomes_(pairs.before.functions.size()),
        loans_(pairs.before.functions.size()),
        targets_(pairs.after.functions.size()) {}

  /// In the description's order.
  std::vector<bolt::function> run() {
    for (const bolt::function& each : pairs_.before.functions) learn_habits(each);
    for (const function_match& match : pairs_.matches) judge(match);
    for (const function_match& match : pairs_.matches) carry(match);
    // Recursion brings some callers after their callees, so functions without a past get a second turn.
    const index_list order = ledger_.callers_first();
    for (const std::uint32_t index : order)
      pairs_.after.is_free(index) ? count_newcomer(index) : follow_callers(index);
    for (const std::uint32_t index : order) {
      if (pairs_.after.is_free(index)) count_newcomer(index);
    }
    std::vector<bolt::function> functions;
    for (target& each : targets_) {
      if (each.is_carried) functions.push_back(std::move(each.profile));
    }
    return functions;
  }

  const outcome& outcome_of(std::size_t old_index) const noexcept { return outcomes_[old_index]; }

 private:
  using node = graph<>::node;

  struct target {
    bolt::function profile;
    bool is_carried = false;
    /// The old function whose code it holds, and that one's partner.
    std::uint32_t source = no_index, heir = no_index;
    double arrivals = 0;  ///< For a function without a past: the calls that it was counted for.
  };

  struct loan {
    bolt::function counts;
    double found_share;  ///< Of the instructions that it runs, those that the caller's old self had.
  };

  void learn_habits(const bolt::function& in) {
    for (const bolt::block& block : in.blocks) {
      if (block.successors.size() != 2) continue;
      habits_.learn({block.hash}, static_cast<double>(block.successors[0].count),
                    static_cast<double>(block.successors[1].count));
    }
  }

  /// For a function whose blocks kept their numbers.
  static block_pairs pair_by_id(const bolt_graph<>& olds, const bolt::function& after) {
    block_pairs pairs{index_list(olds.nodes.size(), no_index), index_list(after.blocks.size(), no_index),
                      std::vector<double>(after.blocks.size())};
    for (std::uint32_t i = 0; i < olds.nodes.size() && olds.nodes[i].part == 0; ++i) {
      const std::uint32_t found = find_block(after, olds.block_of(olds.nodes[i]).id);
      if (found == no_index) continue;
      pairs.new_of[i] = found;
      pairs.old_of[found] = i;
      pairs.trust[found] = 1;
    }
    return pairs;
  }

  void judge(const function_match& match) {
    const bolt::function &before = pairs_.before.functions[match.old_index],
                         &after = pairs_.after.functions[match.new_index];
    fate& found = outcomes_[match.old_index].fate;
    found = fate::invalid;
    if (!validity_check<>(before, after).is_valid()) return;
    found = match.stage == stage::exact || match.stage == stage::same_name ? fate::exact : fate::renamed;
    calls_.learn_stubs(before, after);
  }

  void carry(const function_match& match) {
    const auto old_index = static_cast<std::uint32_t>(match.old_index),
               new_index = static_cast<std::uint32_t>(match.new_index);
    fate& found = outcomes_[old_index].fate;
    if (found != fate::invalid) {
      keep(old_index, new_index);
    } else if (infer(old_index, new_index)) {
      found = fate::inferred;
    }
  }

  /// The counts stay. All that names or describes code becomes the new build's.
  void keep(std::uint32_t old_index, std::uint32_t new_index) {
    const bolt::function& after = pairs_.after[new_index];
    bolt::function kept = pairs_.before[old_index];
    kept.name = after.name;
    kept.id = after.id;
    kept.is_rewritable = true;
    calls_.renumber(kept, after);
    const bool takes_probes = guid_of(after) != 0 || kept.name != pairs_.before[old_index].name;
    if (takes_probes) copy_probes(after, kept);
    for (bolt::block& block : kept.blocks) {
      const std::uint32_t index = find_block(after, block.id);
      if (index == no_index) continue;
      if (block.hash != 0 && after.blocks[index].hash != 0) block.hash = after.blocks[index].hash;
      if (takes_probes) copy_probes(after.blocks[index], block);
    }
    publish(std::move(kept), new_index, old_index, new_index);
  }

  static void copy_probes(const bolt::function& from, bolt::function& to) {
    to.inline_tree = from.inline_tree;
    to.guid = from.guid;
    to.checksum = from.checksum;
  }

  static void copy_probes(const bolt::block& from, bolt::block& to) {
    to.probes = from.probes;
    to.flat_probes = from.flat_probes;
    for (bolt::call& site : to.calls) {
      if (from.probes.empty()) site.probe = site.probe_node = 0;
    }
  }

  bool can_infer(const bolt::function& after) const noexcept {
    return !after.blocks.empty() && after.blocks[0].id == 0 && after.blocks.size() <= most_blocks_;
  }

  static bool keeps_its_blocks(const bolt::function& before, const bolt::function& after) {
    bool is_same = validity_check<>(before, after).has_same_shape();
    for (std::size_t i = 0; is_same && before.hash != after.hash && i < before.blocks.size(); ++i) {
      const bolt::block& old_block = before.blocks[i];
      const std::uint32_t index = find_block(after, old_block.id);
      is_same = index != no_index && old_block.instructions == after.blocks[index].instructions &&
                (old_block.hash == 0 ||
                 block_hash{old_block.hash}.loose() == block_hash{after.blocks[index].hash}.loose());
    }
    return is_same;
  }

  bool infer(std::uint32_t old_index, std::uint32_t new_index) {
    const bolt::function &before = pairs_.before[old_index], &after = pairs_.after[new_index];
    if (!can_infer(after)) return false;
    const bolt_graph<> olds = graphs_.of_old(old_index, new_index, after.blocks.size()),
                       news = graphs_.of_new(new_index, olds);
    const bool has_entry = !before.blocks.empty() && before.blocks[0].id == 0;
    const block_pairs blocks = keeps_its_blocks(before, after)
                                   ? pair_by_id(olds, after)
                                   : block_matcher<>(olds, news).pair_by_evidence(has_entry);
    bolt::function made = profile_of(after, olds, news, blocks, static_cast<double>(before.executions));
    // A function that never returns has no flow from its entry, and was entered all the same.
    if (made.executions == 0) made.executions = before.executions;
    made.external_entries = std::min(before.external_entries, made.executions);
    if (made.executions == 0 && bolt::weight_of(made) == 0 && bolt::weight_of(before) != 0) return false;
    credit_inlined(olds, blocks, new_index);
    publish(std::move(made), new_index, old_index, new_index);
    return true;
  }

  void count_newcomer(std::uint32_t new_index) {
    const call_ledger<>::change change = ledger_.change_of(new_index);
    target& known = targets_[new_index];
    if (known.is_carried) {
      if (change.gained < known.arrivals) shrink(new_index, change.gained / known.arrivals);
    } else if (change.gained > 0 && can_infer(pairs_.after[new_index])) {
      const target& caller = targets_[change.main_caller];
      publish(borrow(new_index, change).counts, new_index, caller.source, caller.heir);
      known.arrivals = change.gained;
    }
  }

  /// Brings the counts of a paired function in line with the callers that it has gained or lost.
  void follow_callers(std::uint32_t new_index) {
    target& known = targets_[new_index];
    if (!known.is_carried || !can_infer(pairs_.after[new_index])) return;
    const call_ledger<>::change change = ledger_.change_of(new_index);
    const double entries = entries_from_others(known.profile);
    if (entries > 0 && change.lost > calls::least_loss * entries)
      shrink(new_index, std::max(0.0, 1 - change.lost / entries));
    if (change.gained <= calls::least_gain * entries) return;
    loan added = borrow(new_index, change);
    if (added.found_share < calls::least_found_share && entries > 0) {
      added.counts = known.profile;
      scale(added.counts, std::min(change.gained / entries, calls::most_unexplained_gain));
    }
    ledger_.add(new_index, added.counts);
    known.profile = sum_of(std::move(known.profile), std::move(added.counts));
  }

  void shrink(std::uint32_t new_index, double share) {
    scale(targets_[new_index].profile, share);
    ledger_.shrink(new_index, share);
  }

  /// The counts of a function for calls that are new, from the code that its main caller had in their place.
  loan borrow(std::uint32_t new_index, const call_ledger<>::change& change) {
    constexpr std::uint32_t most_loans = 8;  // Keeps the work linear.
    const bolt::function& after = pairs_.after[new_index];
    const target& caller = targets_[change.main_caller];
    const bolt_graph<> olds = ++loans_[caller.source] > most_loans
                                  ? bolt_graph<>()
                                  : graphs_.of_old(caller.source, caller.heir,
                                                   after.blocks.size() + pairs_.after[caller.heir].blocks.size());
    const bolt_graph<> news = graphs_.of_new(new_index, olds);
    const block_pairs blocks = block_matcher<>(olds, news).pair_by_evidence(false);
    bolt::function made = profile_of(after, olds, news, blocks, change.gained);
    if (made.executions == 0) made.executions = to_count(change.gained);
    credit_inlined(olds, blocks, new_index);
    double found = 0, all = 0;
    for (const bolt::block& each : made.blocks) {
      const double run = static_cast<double>(each.executions) * each.instructions;
      all += run;
      found += run * std::min(1.0, blocks.trust[find_block(after, each.id)] / trust_in::sure_block);
    }
    return {std::move(made), all == 0 ? 0 : found / all};
  }

  /// An unpaired function is not lost if most of what it ran turns up in another.
  void credit_inlined(const bolt_graph<>& olds, const block_pairs& blocks, std::uint32_t new_index) {
    table<std::uint64_t, double> found_share;
    for (std::uint32_t i = 0; i < olds.nodes.size(); ++i) {
      const node& each = olds.nodes[i];
      if (each.part == 0 || blocks.new_of[i] == no_index) continue;
      const auto index = static_cast<std::uint64_t>(&olds.owner_of(each) - pairs_.before.functions.data());
      for (const auto& edge : olds.outgoing(each)) found_share[index] += edge.count;
    }
    for (const auto& found : found_share) {
      outcome& known = outcomes_[to_size(found.key)];
      if (known.fate != fate::unmatched) continue;
      if (2 * found.value > static_cast<double>(bolt::weight_of(pairs_.before.functions[to_size(found.key)])))
        known = {fate::inferred, new_index};
    }
  }

  bolt::function profile_of(const bolt::function& after, const bolt_graph<>& olds, const bolt_graph<>& news,
                            const block_pairs& blocks, double entries) const {
    const inferred_flow flow =
        has_samples_ ? inferred_flow() : flow_inference<>(olds, news, blocks, habits_).run(entries);
    bolt::function made{after.name, after.id, after.hash, flow.entries, 0, after.block_count};
    copy_probes(after, made);
    for (std::uint32_t i = 0; i < news.nodes.size(); ++i) {
      const node* const source = blocks.old_of[i] == no_index ? nullptr : &olds.nodes[blocks.old_of[i]];
      const std::uint64_t events = source == nullptr ? 0 : olds.block_of(*source).events;
      if (has_samples_ ? events == 0 : flow.blocks[i] == 0 && i != 0) continue;
      const bolt::block& described = after.blocks[i];
      made.blocks.push_back({described.id, described.instructions, described.hash, 0, events});
      copy_probes(described, made.blocks.back());
      if (!has_samples_) {
        count_block(made.blocks.back(), described, news.nodes[i], flow, i);
        made.blocks.back().calls = calls_.infer(described, flow.blocks[i], olds, source);
      }
    }
    return made;
  }

  static void count_block(bolt::block& out, const bolt::block& described, const node& at, const inferred_flow& flow,
                          std::uint32_t index) {
    // As llvm-bolt writes it: the entry's count is the function's, without what loops back to it.
    out.executions = index == 0 ? flow.entries : flow.blocks[index];

    for (std::uint32_t i = 0; i < at.degree; ++i) {
      const std::uint64_t count = flow.edges[at.first_edge + i];
      const double misses = static_cast<double>(count) * std::min(1.0, flow.miss_rates[at.first_edge + i]);
      out.successors.push_back({described.successors[i].block, count, std::min(count, to_count(misses))});
    }
  }

  void publish(bolt::function made, std::uint32_t new_index, std::uint32_t source, std::uint32_t heir) {
    ledger_.carry(new_index, made);
    targets_[new_index] = {std::move(made), true, source, heir};
  }

  const bolt_pairing<>& pairs_;
  bool has_samples_;
  std::uint32_t most_blocks_;
  call_translator<> calls_;
  graph_builder<> graphs_;
  call_ledger<> ledger_;
  branch_habits<> habits_;
  std::vector<outcome> outcomes_;
  index_list loans_;  // By old function: how many callees were sought in it.
  std::vector<target> targets_;
};

}  // namespace profcore::inline v1::stale::detail
