#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/stale/sample/block_counter.hpp"

namespace profcore::inline v1::stale::detail {

/// Counts the sites of a routine for each of its namesakes. A profile has only the count of the hottest at a site.
/// That goes to the one whose other lines allow it, and the flow between blocks counts the site for the others.
template <class = void>
class namesake_counts {
 public:
  /// `known` is by site. `entries` is by namesake, and decides between those that could both have a count. Counts
  /// follow no flow if `most_inferred_blocks` is 0.
  namesake_counts(const machine_code<>& code, const routine& body, const table<std::uint32_t, double>& known,
                  std::span<const double> entries, std::uint32_t most_inferred_blocks)
      : counts(body.namesakes), code_(code), known_(known) {
    const std::vector<routine> parts = parts_of(body);
    for (std::uint32_t i = 0; i < parts.size(); ++i) {
      counts[i] = by_site(parts[i], ceilings_of(parts[i], entries[i], most_inferred_blocks != 0));
      for (const auto& [site, ceiling] : counts[i]) {
        const auto [owner, is_new] = owners.insert(site);
        if (is_new || std::pair(ceiling, entries[i]) > std::pair(counts[owner][site], entries[owner])) owner = i;
        for (std::uint32_t scope = code.sites[site].scope; scope != no_index && scopes.insert({scope, i}).is_new;)
          scope = code.scopes[scope].caller;
      }
    }
    for (std::uint32_t i = 0; i < parts.size(); ++i) infer(parts[i], i, entries[i], most_inferred_blocks);
  }

  std::vector<table<std::uint32_t, double>> counts;  ///< By namesake, for each site that it has.
  table<std::uint32_t, std::uint32_t> owners;        ///< By site, the namesake that has the profile's count.
  table<word_pair, bool> scopes;                     ///< Each scope, with each namesake that has code in it.

 private:
  static constexpr double unknown = std::numeric_limits<double>::infinity();

  std::vector<routine> parts_of(const routine& body) const {
    std::vector<routine> parts(body.namesakes);
    const auto namesake_of = [&](std::uint32_t block) {
      return code_.steps[body.blocks[block].first_step].namesake;
    };
    for (std::uint32_t i = 0; i < body.blocks.size(); ++i) {
      std::vector<code_block>& blocks = parts[namesake_of(i)].blocks;
      const std::uint32_t first = i - size_of(blocks);
      index_list& successors = blocks.emplace_back(body.blocks[i]).successors;
      std::erase_if(successors, [&](std::uint32_t next) { return namesake_of(next) != namesake_of(i); });
      for (std::uint32_t& next : successors) next -= first;
    }
    return parts;
  }

  /// A block runs no more often than its coldest line, nor than the blocks before it together.
  std::vector<double> ceilings_of(const routine& part, double entries, bool has_flow) const {
    constexpr double noise = 1.25;  // Sampled counts conserve flow only roughly.
    constexpr int sweeps = 8;
    std::vector<double> ceilings(part.blocks.size(), unknown);
    for (std::size_t i = 0; i < ceilings.size(); ++i) {
      for (const code_step& step : code_.steps_of(part.blocks[i])) {
        const double* const count = known_.find(step.site);
        if (count != nullptr && has_flow && !step.is_padding)
          ceilings[i] = std::min(ceilings[i], *count / step.iterations);
      }
    }
    for (int sweep = 0; has_flow && sweep < sweeps && !ceilings.empty(); ++sweep) {
      std::vector<double> arrivals(ceilings.size(), -1);  // Negative where only a table of jumps leads.
      arrivals[0] = entries > 0 ? entries : unknown;
      for (std::size_t i = 0; i < ceilings.size(); ++i) {
        for (const std::uint32_t next : part.blocks[i].successors)
          arrivals[next] = std::max(arrivals[next], 0.0) + ceilings[i];
      }
      const bool has_table = std::ranges::any_of(part.blocks, &code_block::jumps_indirectly);
      for (std::size_t i = 0; i < (has_table ? 1 : ceilings.size()); ++i) {
        if (arrivals[i] >= 0) ceilings[i] = std::min(ceilings[i], noise * arrivals[i]);
      }
    }
    return ceilings;
  }

  table<std::uint32_t, double> by_site(const routine& part, std::span<const double> by_block) const {
    table<std::uint32_t, double> hottest;
    for (std::size_t i = 0; i < by_block.size(); ++i) {
      for (const code_step& step : code_.steps_of(part.blocks[i])) {
        if (step.site != no_index) hottest[step.site] = std::max(hottest[step.site], by_block[i] * step.iterations);
      }
    }
    return hottest;
  }

  void infer(const routine& part, std::uint32_t namesake, double entries, std::uint32_t most_inferred_blocks) {
    table<std::uint32_t, double> inferred;
    if (most_inferred_blocks != 0 && !part.blocks.empty()) {
      table<std::uint32_t, site_evidence> own;
      for (const auto& [site, count] : known_) {
        if (const std::uint32_t* const owner = owners.find(site);
            owner != nullptr && (*owner == namesake || count == 0))
          own[site] = {count, 1};
      }
      const site_evidence nothing;
      const auto evidence_of = [&](std::uint32_t site) {
        return own.find(site) != nullptr ? own.find(site) : &nothing;
      };
      const auto is_cold = [](std::uint32_t) { return false; };
      inferred =
          by_site(part, block_counter<>(code_, evidence_of, part, is_cold).run(entries, most_inferred_blocks));
    }
    for (auto& [site, count] : counts[namesake]) {
      const double whole = known_.find(site) != nullptr ? *known_.find(site) : 0;
      count = owners[site] == namesake ? whole : std::min({count, inferred[site], whole});
    }
  }

  const machine_code<>& code_;
  const table<std::uint32_t, double>& known_;
};

}  // namespace profcore::inline v1::stale::detail
