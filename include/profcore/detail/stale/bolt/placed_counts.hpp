#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/match/inference.hpp"
#include "profcore/detail/stale/bolt/routes.hpp"

namespace profcore::inline v1::stale::detail {

template <class = void>
void copy_probes(const bolt::function& from, bolt::function& to) {
  to.inline_tree = from.inline_tree;
  to.guid = from.guid;
  to.checksum = from.checksum;
}

template <class = void>
void copy_probes(const bolt::block& from, bolt::block& to) {
  to.probes = from.probes;
  to.flat_probes = from.flat_probes;
  for (bolt::call& site : to.calls) {
    if (from.probes.empty()) site.probe = site.probe_node = 0;
  }
}

/// Turns a placement into the profiles of the new route's functions.
template <class = void>
class placed_counts {
  using part = bolt_route<>::part;

 public:
  placed_counts(const bolt_route<>& olds, const bolt_route<>& news, const placement& placed,
                const call_translator<>& calls)
      : olds_(olds), news_(news), placed_(placed), calls_(calls), sources_(news.steps.size()) {
    for (const placement::step_pair& each : placed.pairs) {
      const placement::step_pair*& source = sources_[each.new_step];
      if (source == nullptr || source->count < each.count) source = &each;
    }
  }

  /// Samples stay as they were placed.
  bolt::function samples() const {
    bolt::function made = blank(news_.parts[0]);
    for (std::uint32_t b = route<>::start; b < news_.steps.size(); ++b) {
      if (sources_[b] == nullptr || !news_.origins[b].site.empty()) continue;
      const std::uint64_t events = olds_.origins[sources_[b]->old_step].block->events;
      if (events != 0) add_block(made, b).events = events;
    }
    return made;
  }

  /// Branches become the nearest counts that conserve flow.
  bolt::function branches(const part& of, double entries) const {
    const graph<> known = graph_of(of);
    const inferred_flow flow = flow_inference<>(known).run(entries);
    bolt::function made = blank(of);
    // A function that never returns has no flow from its entry, and was entered all the same.
    made.executions = flow.entries != 0 ? flow.entries : to_count(entries);
    std::vector<bolt::call> calls;
    for (std::uint32_t b = of.first_step, i = 0; b < of.end_step; ++b) {
      if (!news_.origins[b].site.empty()) {
        if (flow.blocks[i] != 0) add_call(b, flow.blocks[i], calls);
        continue;
      }
      if (flow.blocks[i] != 0 || i == 0) {
        bolt::block& block = add_block(made, b);
        block.calls = std::exchange(calls, {});
        // As llvm-bolt writes it: the entry's count is the function's, without what loops back to it.
        block.executions = i == 0 ? flow.entries : flow.blocks[i];
        add_edges(block, b, std::span(flow.edges).subspan(known.nodes[i].first_edge, known.nodes[i].degree));
      }
      ++i;
    }
    return made;
  }

 private:
  bolt::function blank(const part& of) const {
    const bolt::function& described = news_.build[of.function];
    bolt::function made{described.name, described.id, described.hash, 0, 0, described.block_count};
    copy_probes(described, made);
    return made;
  }

  /// Whether a part's runs may reach its dead ends: it is one throughout, or one of them is old code that ran.
  bool meets_dead_ends(const part& of) const noexcept {
    for (std::uint32_t b = of.first_step; b < of.end_step; ++b) {
      const bool is_old = sources_[b] != nullptr && sources_[b]->score >= points::certain;
      if (news_.steps[b].is_dead_end && (b == of.first_step || is_old)) return true;
    }
    return false;
  }

  graph<> graph_of(const part& of) const {
    graph<> known = control_flow(news_.build[of.function]);
    const bool may_stop = meets_dead_ends(of);
    for (std::uint32_t b = of.first_step, i = 0; b < of.end_step; ++b) {
      if (!news_.origins[b].site.empty()) continue;
      graph<>::node& at = known.nodes[i++];
      at.may_leave = news_.origins[b].is_exit;
      if (news_.steps[b].is_dead_end && (!may_stop || placed_.new_steps[b] < 0.5)) at.trust = 1;
      if (at.trust == 1 || placed_.new_steps[b] < 0) continue;
      at.count = placed_.new_steps[b];
      at.trust =
          std::clamp(sources_[b] == nullptr ? 0 : sources_[b]->score / points::trusted, trust_in::any_block, 1.0);
      for (std::uint32_t j = 0; j < at.degree && !at.may_leave; ++j)
        known.edges[at.first_edge + j].count = placed_.new_edges[news_.steps[b].first_edge + j];
    }
    return known;
  }

  bolt::block& add_block(bolt::function& to, std::uint32_t step) const {
    const bolt::block& described = *news_.origins[step].block;
    to.blocks.push_back({described.id, described.instructions, described.hash});
    copy_probes(described, to.blocks.back());
    return to.blocks.back();
  }

  void add_edges(bolt::block& to, std::uint32_t step, std::span<const std::uint64_t> counts) const {
    for (std::uint32_t j = 0; j < counts.size(); ++j) {
      const std::uint32_t edge = news_.steps[step].first_edge + j;
      const double miss_rate = placed_.new_edges[edge] > 0 ? placed_.misses[edge] / placed_.new_edges[edge] : 0;
      to.successors.push_back({news_.origins[step].block->successors[j].block, counts[j],
                               std::min(counts[j], to_count(static_cast<double>(counts[j]) * miss_rate))});
    }
  }

  /// A conditional jump out of a function looks like its block's last call. One without a past is not taken if it
  /// leads to a part that the compiler set aside as cold, or if the same block ran before and made no call.
  bool is_untaken_jump(std::uint32_t step) const {
    const bolt_route<>::origin& call = news_.origins[step];
    const bolt_route<>::origin& next = news_.origins[step + 1];
    if (!next.site.empty() || next.is_exit || call.block->successors.empty()) return false;
    if (call.callee != no_index && news_.build[call.callee].name.find(".cold") != std::string::npos) return true;
    const bolt::block* const before =
        sources_[step + 1] == nullptr ? nullptr : olds_.origins[sources_[step + 1]->old_step].block;
    return before != nullptr && before->calls.empty() && before->hash != 0 &&
           before->instructions == call.block->instructions &&
           block_hash{before->hash}.strict() == block_hash{call.block->hash}.strict();
  }

  /// A direct call gets its block's count. An indirect one keeps the targets of the old call in its place.
  void add_call(std::uint32_t step, std::uint64_t count, std::vector<bolt::call>& calls) const {
    bolt::call made = news_.origins[step].site[0];
    made.count = count;
    made.mispredicted = 0;
    const std::uint32_t source = sources_[step] == nullptr ? no_index : sources_[step]->old_step;
    if (news_.steps[step].target == route<>::target::indirect) {
      made.callee = 0;
      if (source != no_index) return calls_.share_among(olds_.origins[source].site, made, calls);
    } else if (source != no_index && news_.origins[step + 1].site.empty() &&
               olds_.steps[source].callee == made.callee) {
      // The last call may be a conditional tail call, which is not made every time.
      const route<>::step& old_call = olds_.steps[source];
      const double share = static_cast<double>(olds_.origins[source].site[0].count) *
                           olds_.parts[old_call.part].scale / std::max(old_call.count, 1e-9);
      if (share < 0.9) made.count = to_count(static_cast<double>(count) * share);
    } else if (is_untaken_jump(step)) {
      return;
    }
    if (made.count != 0) calls.push_back(made);
  }

  const bolt_route<>&olds_, &news_;
  const placement& placed_;
  const call_translator<>& calls_;
  std::vector<const placement::step_pair*> sources_;  // By new step: its heaviest pair.
};

}  // namespace profcore::inline v1::stale::detail
