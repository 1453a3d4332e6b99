#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/match/graph.hpp"
#include "profcore/detail/match/min_cost_flow.hpp"
#include "profcore/detail/match/weights.hpp"

namespace profcore::inline v1::detail::match {

/// Counts that conserve flow.
struct inferred_flow {
  std::uint64_t entries = 0;
  std::vector<std::uint64_t> blocks, edges;
};

/// Infers all the counts of a graph. Those that are unknown are estimated by spreading the known ones over likely
/// branches. A minimum-cost flow then finds the conserved counts nearest to all of them, where a count costs more
/// to change the more it is trusted.
template <class = void>
class flow_inference {
  using node = graph<>::node;

 public:
  explicit flow_inference(const graph<>& known) : graph_(known), order_(reverse_postorder()) {
    for (const node& each : known.nodes) {
      const bool is_too_hot = each.ceiling >= 0 && each.count > each.ceiling;
      blocks_.push_back({each.count, each.trust * (is_too_hot ? trust_in::count_above_ceiling : 1)});
    }
    for (const auto& each : known.edges)
      edges_.push_back(each.count < 0 ? belief{} : belief{each.count, blocks_[each.from].trust});
  }

  inferred_flow run(double entries) && {
    entries_ = entries;
    estimate();
    solve();
    if (forget_estimates()) {
      estimate();
      solve();
    }
    for (int round = 0; round < 3 && connect_islands(); ++round) solve();
    return std::move(out_);
  }

 private:
  struct belief {
    double count = 0;
    double trust = -1;  // Negative for an estimate.
    bool must_flow = false, is_capped = false;
    bool is_settled = false;  // An estimate that is not made again.

    bool is_known() const noexcept { return trust >= 0; }
  };

  /// What goes round an unknown loop should follow what the flow lets into it, not what was first thought to enter.
  /// Returns whether anything is unknown.
  bool forget_estimates() {
    bool has_unknown = false;
    for (std::uint32_t i = 0; i < edges_.size(); ++i) {
      if (edges_[i].is_known()) continue;
      has_unknown = true;
      edges_[i].is_settled = blocks_[graph_.edges[i].from].is_known();
      edges_[i].count = edges_[i].is_settled ? static_cast<double>(out_.edges[i]) : 0;
    }
    return has_unknown;
  }

  /// From the entry first, then from each block that it does not reach.
  index_list reverse_postorder() const {
    index_list order = postorder(size_of(graph_.nodes), [&](std::uint32_t index, std::uint32_t nth) {
      return nth < graph_.nodes[index].after.size() ? graph_.nodes[index].after[nth] : no_index;
    });
    std::reverse(order.begin(), order.end());
    return order;
  }

  /// Numbers the nodes so that those of one loop nest share a number (Kosaraju's method).
  index_list loop_nests() const {
    index_list nest(order_.size(), no_index), work;
    for (const std::uint32_t root : order_) {
      if (nest[root] == no_index) work.assign(1, nest[root] = root);
      while (!work.empty()) {
        const node& at = graph_.nodes[work.back()];
        work.pop_back();
        for (const std::uint32_t other : at.before) {
          if (nest[other] != no_index) continue;
          nest[other] = root;
          work.push_back(other);
        }
      }
    }
    return nest;
  }

  /// How likely each edge is beside the others of its block, before any count is seen.
  std::vector<double> edge_odds() const {
    const index_list nest = loop_nests();
    std::vector<double> odds;
    for (const auto& edge : graph_.edges) {
      const node* const target = edge.to == no_index ? nullptr : &graph_.nodes[edge.to];
      double weight = target == nullptr ? 0 : nest[edge.from] == nest[edge.to] ? odds_of::staying_in_loop : 1;
      // A block that calls and never comes back mostly reports an error.
      if (target != nullptr && target->after.empty() && target->has_calls) weight *= odds_of::dead_end;
      if (target != nullptr && blocks_[edge.to].is_known()) {
        const double count = blocks_[edge.to].count;
        weight *= count == 0 ? odds_of::cold_target : odds_of::hot_target;
        if (count != 0 && graph_.nodes[edge.from].degree > 2) weight = 1 + count;
      }
      if (target != nullptr && target->ceiling == 0) weight *= odds_of::cold_target;
      odds.push_back(weight);
    }
    return odds;
  }

  /// Each sweep goes round the loops once more, so a loop about which nothing is known runs a few times.
  void estimate() {
    constexpr int sweeps = 4;
    const std::vector<double> odds = edge_odds();
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (const std::uint32_t index : order_) estimate(index, odds);
    }
  }

  void estimate(std::uint32_t index, const std::vector<double>& odds) {
    const node& at = graph_.nodes[index];
    belief& block = blocks_[index];
    if (!block.is_known()) {
      block.count = index == 0 ? entries_ : 0;
      for (const std::uint32_t i : at.incoming) {
        const bool is_solved = edges_[i].is_known() && !out_.edges.empty();
        block.count += is_solved ? static_cast<double>(out_.edges[i]) : edges_[i].count;
      }
      block.is_capped = at.ceiling >= 0 && block.count >= at.ceiling;
      if (block.is_capped) block.count = at.ceiling;
    }
    double left = block.count, total_odds = 0;
    const std::uint32_t end = at.first_edge + at.degree;
    for (std::uint32_t i = at.first_edge; i < end; ++i)
      edges_[i].is_known() ? left -= edges_[i].count : total_odds += odds[i];
    for (std::uint32_t i = at.first_edge; i < end && total_odds > 0; ++i) {
      if (edges_[i].is_known() || edges_[i].is_settled) continue;
      edges_[i].count = std::max(left, 0.0) * odds[i] / total_odds;
      const std::uint32_t to = graph_.edges[i].to;
      if (to != no_index && blocks_[to].is_known()) edges_[i].count = std::min(edges_[i].count, blocks_[to].count);
    }
  }

  /// A power of two that brings the sum of all counts within what the solver can add.
  double unit() const noexcept {
    double total = entries_, divisor = 1;
    for (const belief& each : blocks_) total += each.count;
    for (const belief& each : edges_) total += each.count;
    while (total / divisor > 0x1p58) divisor *= 2;
    return divisor;
  }

  /// A block is an arc from node `2 * index` to the next, and the world outside is the last node.
  void solve() {
    const double divisor = unit();
    const std::uint32_t outside = 2 * size_of(blocks_);
    min_cost_flow<> network(outside + 1);
    const auto add = [&](std::uint32_t from, std::uint32_t to, const belief& arc) {
      const auto wanted = static_cast<std::int64_t>(to_count(arc.count / divisor));
      if (!arc.is_known())
        return network.add_arc(from, to, wanted, arc.is_capped ? cost::above_ceiling : cost::above_estimate, 1);
      const std::int64_t change =
          cost::above_estimate + static_cast<std::int64_t>(cost::trusted * arc.trust * arc.trust);
      return network.add_arc(from, to, wanted, change, change);
    };
    const std::uint32_t entry = add(outside, 0, {entries_, 1});
    index_list block_arcs, edge_arcs, forced(edges_.size(), no_index);
    for (std::uint32_t i = 0; i < blocks_.size(); ++i) {
      const node& at = graph_.nodes[i];
      block_arcs.push_back(add(2 * i, 2 * i + 1, blocks_[i]));
      const auto count = static_cast<std::int64_t>(to_count(blocks_[i].count / divisor));
      if (at.after.empty() || at.may_leave) network.add_arc(2 * i + 1, outside, count, 0, 0);
      // Landing pads and secondary entries are entered by no edge.
      if (i != 0 && at.before.empty() && count > 0) network.add_arc(outside, 2 * i, count, cost::forbidden, 0);
    }
    for (std::uint32_t i = 0; i < edges_.size(); ++i) {
      const auto& edge = graph_.edges[i];
      edge_arcs.push_back(edge.to == no_index ? no_index : add(2 * edge.from + 1, 2 * edge.to, edges_[i]));
      if (edges_[i].must_flow)
        forced[i] = network.add_arc(2 * edge.from + 1, 2 * edge.to, 1, cost::forbidden, cost::forbidden);
    }
    network.solve();
    const auto flow = [&](std::uint32_t arc) -> std::uint64_t {
      return arc == no_index
                 ? 0
                 : saturating_multiply(static_cast<std::uint64_t>(network.flow(arc)), to_count(divisor));
    };
    out_.entries = flow(entry);
    out_.blocks.clear();
    out_.edges.clear();
    for (const std::uint32_t arc : block_arcs) out_.blocks.push_back(flow(arc));
    for (std::size_t i = 0; i < edges_.size(); ++i)
      out_.edges.push_back(saturating_add(flow(edge_arcs[i]), flow(forced[i])));
  }

  /// A loop can conserve flow without ever being entered. This demands a path to each such loop.
  bool connect_islands() {
    // Breadth first from the entries, along edges with flow for as long as there are any.
    index_list reached_by(blocks_.size(), no_index), seen(blocks_.size()), warm, cold;
    for (std::uint32_t i = 0; i < blocks_.size(); ++i) {
      if (i != 0 && (!graph_.nodes[i].before.empty() || out_.blocks[i] == 0)) continue;
      seen[i] = 1;
      warm.push_back(i);
    }
    bool found = false;
    for (std::size_t next_warm = 0, next_cold = 0; next_warm < warm.size() || next_cold < cold.size();) {
      const auto enter = [&](std::uint32_t edge) {
        const std::uint32_t to = graph_.edges[edge].to;
        if (to == no_index || std::exchange(seen[to], 1U) != 0) return false;
        reached_by[to] = edge;
        warm.push_back(to);
        return true;
      };
      if (next_warm < warm.size()) {
        const node& at = graph_.nodes[warm[next_warm++]];
        for (std::uint32_t i = at.first_edge; i < at.first_edge + at.degree; ++i) {
          out_.edges[i] != 0 ? void(enter(i)) : cold.push_back(i);
        }
      } else if (const std::uint32_t edge = cold[next_cold++]; enter(edge) && out_.blocks[warm.back()] != 0) {
        for (std::uint32_t i = edge; i != no_index && out_.edges[i] == 0 && !edges_[i].must_flow;
             i = reached_by[graph_.edges[i].from]) {
          found = edges_[i].must_flow = true;
        }
      }
    }
    return found;
  }

  const graph<>& graph_;
  std::vector<belief> blocks_, edges_;
  index_list order_;
  double entries_ = 0;
  inferred_flow out_;
};

}  // namespace profcore::inline v1::detail::match
