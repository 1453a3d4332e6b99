#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "profcore/detail/match/route.hpp"
#include "profcore/detail/match/weights.hpp"
#include "profcore/detail/stale/bolt/branch_habits.hpp"
#include "profcore/detail/stale/bolt/call_sites.hpp"
#include "profcore/detail/stale/bolt/dead_ends.hpp"

namespace profcore::inline v1::stale::detail {

/// What is known of the two builds as wholes.
template <class = void>
struct survey {
  explicit survey(const bolt_pairing<>& of) : pairs(of), calls(of), habits(of.before.functions), errors(of.after) {}

  const bolt_pairing<>& pairs;
  call_translator<> calls;
  branch_habits<> habits;
  dead_ends<> errors;
};

/// A route that is made of the functions of one build, and knows where each step comes from.
template <class = void>
class bolt_route : public route<> {
 public:
  struct part {
    std::uint32_t function;  ///< An index into its build.
    std::uint32_t call;      ///< The step that leads into it, or `no_index`.
    std::uint32_t first_step, end_step;
    double scale;  ///< By which its function's counts were multiplied.
  };
  struct origin {
    const bolt::block* block = nullptr;
    call_span site = {};              ///< Empty for the block itself.
    std::uint32_t callee = no_index;  ///< An index into its build, if the call has one target.
    bool is_exit = false;             ///< A new block that jumps out of the function, and not along its edge.
  };

  enum class side : std::uint8_t { before, after };

  /// It is empty for `no_index`.
  bolt_route(const survey<>& known, side which, std::uint32_t function)
      : build(which == side::before ? known.pairs.before : known.pairs.after),
        other_(which == side::before ? known.pairs.after : known.pairs.before),
        known_(known),
        is_old_(which == side::before) {
    if (function != no_index) append(function, no_index, 1);
  }

  /// Whether a step calls a function that it is not already within, and has no copy of it yet.
  bool can_expand(std::uint32_t call) const noexcept {
    const std::uint32_t callee = origins[call].callee;
    if (callee == no_index || steps[call].inside != no_index) return false;
    for (std::uint32_t at = call; at != no_index; at = parts[steps[at].part].call) {
      if (parts[steps[at].part].function == callee) return false;
    }
    const bolt::function& body = build[callee];
    return !body.blocks.empty() && body.blocks[0].id == 0 && (!is_old_ || body.executions != 0);
  }

  /// Gives a call a copy of its callee, with that call's share of the counts.
  void expand(std::uint32_t call) {
    const origin from = origins[call];
    const double made = static_cast<double>(from.site[0].count) * parts[steps[call].part].scale;
    steps[call].inside = size_of(steps);
    append(from.callee, call,
           is_old_ ? std::min(1.0, made / static_cast<double>(build[from.callee].executions)) : 0);
  }

  const bolt_build<>& build;
  std::vector<part> parts;
  std::vector<origin> origins = std::vector<origin>(1);  ///< By step.

 private:
  void append(std::uint32_t index, std::uint32_t call, double scale) {
    const bolt::function& in = build[index];
    const std::uint32_t first = size_of(steps), exit = call == no_index ? end : edges[steps[call].first_edge].to;
    auto counts = bolt::detail::block_counts(in);
    index_list heads, tails;
    for (const bolt::block& block : in.blocks) {
      const double count =
          std::max(counts[block.id].real(), block.id == 0 ? static_cast<double>(in.executions) : 0);
      step made{kind::call, size_of(parts), block.id, std::max({in.block_count, block.id, 1U}), count * scale};
      made.is_dead_end = !is_old_ && known_.errors.has(index, size_of(heads));
      const bool is_exit = !is_old_ && known_.errors.leaves_before_one(index, size_of(heads));
      heads.push_back(size_of(steps));
      for (const call_span site : sites_of(block)) add_call(made, block, site);
      tails.push_back(size_of(steps));
      made.degree = size_of(block.successors);
      made.kind = made.degree < 2 ? kind::straight : made.degree == 2 ? kind::fork : kind::fan;
      made.hash = {block.hash};
      made.instructions = block.instructions;
      made.probes = probes_of(in, block);
      steps.push_back(std::move(made));
      origins.push_back({.block = &block, .is_exit = is_exit});
    }
    for (const std::uint32_t tail : tails) add_edges(tail, in, heads, exit);
    parts.push_back({index, call, first, size_of(steps), scale});
  }

  void add_call(step made, const bolt::block& in, call_span site) {
    const bool has_one_target = site.size() == 1 && !site[0].is_indirect && site[0].callee != 0;
    const std::uint32_t callee = has_one_target ? build.index_of(site[0].callee) : no_index;
    made.callee = !has_one_target ? 0 : is_old_ ? known_.calls.new_id(site[0].callee) : site[0].callee;
    made.target = has_one_target ? target::stub : target::indirect;
    if (callee != no_index && build[callee].block_count != 0) describe_callee(made, callee);
    made.first_edge = size_of(edges);
    made.edge_count = 1;
    edges.push_back({size_of(steps) + 1});
    steps.push_back(std::move(made));
    origins.push_back({&in, site, callee});
  }

  void describe_callee(step& call, std::uint32_t callee) const noexcept {
    const std::uint32_t partner = build.partner[callee];
    // A profile shows an indirect call that had one target just as it does a direct one.
    const bool is_doubtful = is_old_ && (partner == no_index || other_.callers[partner].empty());
    call.target = is_doubtful ? target::perhaps_indirect : target::direct;
    call.callee_count = partner == no_index ? 0 : static_cast<double>(other_[partner].executions);
    call.is_reshaped = partner != no_index && build[callee].hash != other_[partner].hash &&
                       likeness(build[callee].block_count, other_[partner].block_count) < copies::reshaped_below;
  }

  void add_edges(std::uint32_t index, const bolt::function& in, const index_list& heads, std::uint32_t exit) {
    step& from = steps[index];
    from.first_edge = size_of(edges);
    double total = 0;
    for (const bolt::successor& each : origins[index].block->successors) {
      if (is_old_ && each.count == 0 && from.kind == kind::fan) continue;
      const std::uint32_t found = origins[index].is_exit ? no_index : find_block(in, each.block);
      const double leap = static_cast<double>(each.block) - from.place - 1, count = static_cast<double>(each.count);
      const double weight = is_old_ ? count : leap <= 0 ? odds_of::falling_through_or_looping : 1;
      edges.push_back({found == no_index ? end : heads[found], weight,
                       static_cast<float>(std::copysign(std::log2(1 + std::abs(leap)), leap)),
                       count == 0 ? 0 : std::min(1.0, static_cast<double>(each.mispredicted) / count)});
      total += weight;
    }
    if (from.degree == 0) edges.push_back({exit, total = 1});
    from.edge_count = size_of(edges) - from.first_edge;
    const std::span<edge> added = std::span(edges).subspan(from.first_edge);
    for (edge& each : added) each.share /= std::max(total, 1.0);
    if (!is_old_ && from.kind == kind::fork) {
      added[0].share = known_.habits.first_share(*origins[index].block, added[0].share);
      added[1].share = 1 - added[0].share;
    }
    if (!is_old_) return avoid_dead_ends(added);
    if (from.kind != kind::fan) return;
    std::sort(added.begin(), added.end(), [](const edge& a, const edge& b) {
      return a.share != b.share ? a.share > b.share : a.leap < b.leap;
    });
  }

  void avoid_dead_ends(std::span<edge> choices) const noexcept {
    double total = 0;
    for (edge& each : choices) total += each.share *= steps[each.to].is_dead_end ? odds_of::error_path : 1;
    for (edge& each : choices) each.share /= total;
  }

  /// A probe is known by its source function and its id, and so survives a change in what was inlined.
  static key_set probes_of(const bolt::function& owner, const bolt::block& in) {
    constexpr std::size_t enough = 64;
    key_set probes;
    for (const bolt::flat_probe& probe : in.flat_probes) probes.push_back(mix(probe.guid, probe.id));
    const std::vector<bolt::inline_node>& tree = owner.inline_tree;
    for (const bolt::probe_group& group : in.probes) {
      for (const std::uint64_t index : group.nodes) {
        for (std::size_t i = 0; index < tree.size() && i < group.blocks.size() && probes.size() < enough; ++i) {
          const bolt::inline_node& source = tree[to_size(index)];
          // An edit renumbers the probes, so the checksum is part of the key.
          const std::uint64_t key = mix(source.guid ^ source.checksum, group.blocks[i]);
          probes.push_back(key);
          probes.push_back(mix(key, source.call_site));
        }
      }
    }
    make_set(probes);
    probes.resize(std::min(probes.size(), enough));
    return probes;
  }

  const bolt_build<>& other_;
  const survey<>& known_;
  bool is_old_;
};

}  // namespace profcore::inline v1::stale::detail
