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
/// that lies in several gives a ceiling, until the flow has shown which is hottest.
template <class = void>
class block_counter {
 public:
  using evidence_by_site = function_ref<const site_evidence*(std::uint32_t)>;

  /// `is_cold(callee)` says whether a function is known not to have run.
  block_counter(const machine_code<>& code, evidence_by_site sites, const routine& body,
                function_ref<bool(std::uint32_t)> is_cold)
      : code_(code), sites_(sites), body_(body), is_cold_(is_cold) {
    for_each_site([&](std::uint32_t block, std::uint32_t site) {
      const auto [known, is_new] = homes_.insert(site);
      if (is_new) known.block = block;
      known.is_shared = known.is_shared || known.block != block || (code_.has_probes && !is_new);
    });
  }

  /// `entries` is 0 if unknown.
  std::vector<double> run(double entries, std::uint32_t most_inferred_blocks) {
    const bool uses_flow = body_.blocks.size() <= most_inferred_blocks;
    const std::vector<double> counts = solve(entries, uses_flow);
    for_each_site([&](std::uint32_t block, std::uint32_t site) {
      if (home& known = homes_[site]; counts[block] > counts[known.block]) known.block = block;
    });
    knows_hottest_ = true;
    return solve(entries, uses_flow);
  }

  bool is_in_one_block(std::uint32_t site) const noexcept {
    const home* const known = homes_.find(site);
    return known != nullptr && !known->is_shared;
  }

 private:
  struct home {
    std::uint32_t block = 0;
    bool is_shared = false;
  };

  struct estimate {
    double count = 0, trust = -1, ceiling = -1;
  };

  struct vote {
    double count, trust, weight;
    friend auto operator<=>(const vote&, const vote&) = default;
  };

  std::span<const code_step> steps_of(std::uint32_t block) const noexcept {
    return code_.steps_of(body_.blocks[block]);
  }

  void for_each_site(function_ref<void(std::uint32_t block, std::uint32_t site)> visit) const {
    for (std::uint32_t i = 0; i < body_.blocks.size(); ++i) {
      if (body_.blocks[i].is_padding) continue;
      for (const code_step& step : steps_of(i)) visit(i, step.site);
    }
  }

  std::vector<double> solve(double entries, bool uses_flow) const {
    graph<> flow = control_flow();
    std::vector<double> counts(body_.blocks.size());
    for (std::uint32_t i = 0; i < counts.size(); ++i) {
      if (body_.blocks[i].is_padding && flow.nodes[i].before.empty()) continue;
      const estimate found = estimate_of(i);
      flow.nodes[i].ceiling = found.ceiling;
      if (found.trust < 0) continue;
      flow.nodes[i].trust = found.trust;
      counts[i] = flow.nodes[i].count = found.count;
    }
    if (!uses_flow) return counts;
    const inferred_flow inferred = flow_inference<>(flow).run(entries > 0 ? entries : counts[0]);
    for (std::uint32_t i = 0; i < counts.size(); ++i) counts[i] = static_cast<double>(inferred.blocks[i]);
    return counts;
  }

  estimate estimate_of(std::uint32_t block) const {
    estimate out;
    std::vector<vote> votes;
    double total = 0;
    bool calls_cold = false;
    table<std::uint32_t, std::uint32_t> calls;  // By site. A line counts at least as much as all its calls.
    for (const code_step& step : steps_of(block)) {
      if (step.callee != no_index && !code_.has_probes) ++calls[step.site];
    }
    for (const code_step& step : steps_of(block)) {
      calls_cold = calls_cold || (step.callee != no_index && is_cold_(step.callee));
      if (step.site == no_index || sites_(step.site)->trust < 0 || code_.sites[step.site].is_outside) continue;
      const site_evidence& site = *sites_(step.site);
      const double count =
          site.count / std::max(step.iterations, calls.find(step.site) != nullptr ? calls[step.site] : 0);
      const home* const known = homes_.find(step.site);
      if (known != nullptr && known->block == block && (knows_hottest_ || !known->is_shared)) {
        votes.push_back({count, site.trust, site.trust * (known->is_shared ? line_trust::shared_line : 1)});
        total += votes.back().weight;
      } else if (site.trust >= line_trust::sure) {
        out.ceiling = out.ceiling < 0 ? count : std::min(out.ceiling, count);
      }
    }
    if (votes.empty()) {
      if (calls_cold) out.ceiling = 0;
      if (out.ceiling >= 0) out = {out.ceiling, out.ceiling == 0 ? 1.0 : 0.0, out.ceiling};
      return out;
    }
    // The weighted median, so that a line that was paired wrongly is outvoted.
    std::sort(votes.begin(), votes.end());
    double below = 0, surest = 0;
    for (const vote& each : votes) {
      if (2 * below <= total) out.count = each.count;
      below += each.weight;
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
    index_list is_entered(hub);
    for (const code_block& block : body_.blocks) {
      for (const std::uint32_t next : block.successors) is_entered[next] = 1;
    }
    for (std::uint32_t i = 0; i < hub; ++i) {
      const code_block& block = body_.blocks[i];
      if (block.is_padding && i != 0 && is_entered[i] == 0) continue;
      for (const std::uint32_t next : block.successors) flow.add_edge(i, next);
      if (block.jumps_indirectly) flow.add_edge(i, hub);
      flow.nodes[i].has_calls =
          std::any_of(steps_of(i).begin(), steps_of(i).end(), [](const code_step& step) { return step.is_call; });
    }
    if (flow.nodes[hub].before.empty()) return flow;
    for (std::uint32_t i = 1; i < hub; ++i) {
      if (flow.nodes[i].before.empty() && !body_.blocks[i].is_padding) flow.add_edge(hub, i);
    }
    flow.add_edge(hub, hub + 1);
    return flow;
  }

  const machine_code<>& code_;
  evidence_by_site sites_;
  const routine& body_;
  function_ref<bool(std::uint32_t)> is_cold_;
  table<std::uint32_t, home> homes_;  // By site.
  bool knows_hottest_ = false;
};

}  // namespace profcore::inline v1::stale::detail
