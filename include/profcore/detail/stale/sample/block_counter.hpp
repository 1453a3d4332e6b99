#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/match/inference.hpp"
#include "profcore/detail/stale/sample/layer.hpp"

namespace profcore::inline v1::stale::detail {

/// Counts the blocks of a routine from what is known of its sites.
///
/// A line's count is that of its hottest block. So a line that lies in one block gives that block's count, and one
/// that lies in several gives only a ceiling. The rest follows from the flow.
template <class = void>
class block_counter {
 public:
  block_counter(const machine_code<>& code, const std::vector<site_evidence>& sites, const routine& body)
      : code_(code), sites_(sites), body_(body) {
    for (std::uint32_t i = 0; i < body.blocks.size(); ++i) {
      if (body.blocks[i].is_padding) continue;
      for (const code_step& step : steps_of(i)) {
        const auto [home, is_new] = homes_.insert(step.site);
        home = is_new || home == i ? i : no_index;
      }
    }
  }

  /// `entries` is negative if unknown. `is_cold(callee)` says whether a function is known not to have run.
  std::vector<double> run(double entries, function_ref<bool(std::uint32_t)> is_cold,
                          std::uint32_t most_inferred_blocks) const {
    const std::uint32_t size = size_of(body_.blocks);
    graph<> known, flow = control_flow();
    block_pairs pairs{index_list(flow.nodes.size(), no_index), index_list(flow.nodes.size(), no_index),
                      std::vector<double>(flow.nodes.size())};
    known.nodes.resize(flow.nodes.size());
    std::vector<double> counts(size);
    for (std::uint32_t i = 0; i < size; ++i) {
      if (body_.blocks[i].is_padding && flow.nodes[i].before.empty()) continue;
      const estimate found = estimate_of(i, is_cold);
      flow.nodes[i].ceiling = found.ceiling;
      if (found.trust < 0) continue;
      pairs.old_of[i] = pairs.new_of[i] = i;
      pairs.trust[i] = found.trust;
      counts[i] = known.nodes[i].count = found.count;
    }
    if (size > most_inferred_blocks) return counts;
    if (entries < 0 || pairs.trust[0] >= line_trust::sure) entries = counts[0];
    const inferred_flow inferred = flow_inference<>(known, flow, pairs, {}).run(entries);
    for (std::uint32_t i = 0; i < size; ++i) {
      if (pairs.trust[i] >= line_trust::sure) continue;
      counts[i] = static_cast<double>(inferred.blocks[i]);
      if (flow.nodes[i].ceiling >= 0) counts[i] = std::min(counts[i], flow.nodes[i].ceiling);
    }
    return counts;
  }

  std::span<const code_step> steps_of(std::uint32_t block) const noexcept {
    const code_block& at = body_.blocks[block];
    return std::span(code_.steps).subspan(at.first_step, at.end_step - at.first_step);
  }

 private:
  struct estimate {
    double count = 0, trust = -1, ceiling = -1;
  };

  struct vote {
    double count, trust;
    friend auto operator<=>(const vote&, const vote&) = default;
  };

  estimate estimate_of(std::uint32_t block, function_ref<bool(std::uint32_t)> is_cold) const {
    estimate out;
    std::vector<vote> votes;
    double total = 0;
    bool calls_cold = false;
    for (const code_step& step : steps_of(block)) {
      calls_cold = calls_cold || (step.callee != no_index && is_cold(step.callee));
      if (step.site == no_index || sites_[step.site].trust < 0 || line_of(code_.sites[step.site].at) < 0) continue;
      const site_evidence& site = sites_[step.site];
      const double count = site.count / step.iterations;
      const std::uint32_t* const home = homes_.find(step.site);
      if (home != nullptr && *home == block) {
        votes.push_back({count, site.trust + line_trust::any});
        total += votes.back().trust;
      } else if (site.trust >= line_trust::sure) {
        out.ceiling = out.ceiling < 0 ? count : std::min(out.ceiling, count);
      }
    }
    if (votes.empty()) {
      if (calls_cold) out.ceiling = 0;
      if (out.ceiling >= 0) out = {out.ceiling, out.ceiling == 0 ? 1 : line_trust::shared, out.ceiling};
      return out;
    }
    // The weighted median, so that a line that was paired wrongly is outvoted.
    std::sort(votes.begin(), votes.end());
    double below = 0, surest = 0;
    for (const vote& each : votes) {
      if (2 * below <= total) out.count = each.count;
      below += each.trust;
      surest = std::max(surest, each.trust);
    }
    return {out.count, std::min(surest, 1.0), -1};
  }

  /// Tables of jumps are not read, so all indirect jumps lead to one added node, and that leads to every block that
  /// nothing else does, and to a second added node, for leaving the function.
  graph<> control_flow() const {
    const std::uint32_t hub = size_of(body_.blocks);
    graph<> flow;
    flow.nodes.resize(hub + 2);
    const auto add_edge = [&](std::uint32_t from, std::uint32_t to) {
      if (flow.nodes[from].degree++ == 0) flow.nodes[from].first_edge = size_of(flow.edges);
      flow.nodes[to].incoming.push_back(size_of(flow.edges));
      flow.edges.push_back({from, to, 0, 0});
      flow.link(from, to);
    };
    index_list is_entered(hub);
    for (const code_block& block : body_.blocks) {
      for (const std::uint32_t next : block.successors) is_entered[next] = 1;
    }
    for (std::uint32_t i = 0; i < hub; ++i) {
      const code_block& block = body_.blocks[i];
      if (block.is_padding && i != 0 && is_entered[i] == 0) continue;
      for (const std::uint32_t next : block.successors) add_edge(i, next);
      if (block.jumps_indirectly) add_edge(i, hub);
      flow.nodes[i].has_calls =
          std::any_of(steps_of(i).begin(), steps_of(i).end(), [](const code_step& step) { return step.is_call; });
    }
    if (flow.nodes[hub].before.empty()) return flow;
    for (std::uint32_t i = 1; i < hub; ++i) {
      if (flow.nodes[i].before.empty() && !body_.blocks[i].is_padding) add_edge(hub, i);
    }
    add_edge(hub, hub + 1);
    return flow;
  }

  const machine_code<>& code_;
  const std::vector<site_evidence>& sites_;
  const routine& body_;
  table<std::uint32_t, std::uint32_t> homes_;  // By site: its one block, or `no_index` if it has several.
};

}  // namespace profcore::inline v1::stale::detail
