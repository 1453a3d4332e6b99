#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/match/block_hash.hpp"
#include "profcore/detail/match/index_list.hpp"

namespace profcore::inline v1::detail::match {

/// The ways through a function, in no family's terms. A block is a step for each of its calls, and then one for
/// itself. A call may lead into a copy of its callee, which is one more *part*, and comes back from there.
template <class = void>
struct route {
  /// Only steps of one kind can be paired. A block has up to one successor, or two, or is a switch.
  enum class kind : std::uint8_t { end, call, straight, fork, fan };
  enum class target : std::uint8_t { direct, perhaps_indirect, indirect, stub };

  struct edge {
    std::uint32_t to = 0;
    double share = 1;  ///< Of its step's count: as it was in an old route, and as is likely in a new one.
    float leap = 0;    ///< How far it goes in the code, on a logarithmic scale.
    double miss_rate = 0;
  };

  struct step {
    route::kind kind = kind::end;
    std::uint32_t part = 0;
    std::uint32_t place = 0, places = 1;  ///< Its block's number, and how many its function has.
    double count = 0;
    std::uint32_t first_edge = 0, edge_count = 0;  ///< An old fan has only the cases that ran, hottest first.

    block_hash hash = {};
    std::uint32_t instructions = 0;
    std::uint32_t degree = 0;  ///< In the code.
    bool is_dead_end = false;  ///< For a new step: it only leads to a throw, an abort or an exit.
    key_set probes = {};

    std::uint32_t callee = 0;  ///< An id in the new build, or 0 if unknown.
    route::target target = target::direct;
    bool is_reshaped = false;         ///< The callee has changed so much that it may do other work now.
    double callee_count = -1;         ///< For a new call: how often its callee ran, or negative if unknown.
    std::uint32_t inside = no_index;  ///< The first step of the callee's copy.
  };

  /// Every way starts at `start`, and stops at `end`.
  static constexpr std::uint32_t end = 0, start = 1;

  std::span<const edge> edges_of(const step& from) const noexcept {
    return {edges.data() + from.first_edge, from.edge_count};
  }

  /// All steps, each after those that it leads to, as far as loops allow.
  index_list postorder() const {
    return match::postorder(size_of(steps), [&](std::uint32_t index, std::uint32_t nth) {
      const step& at = steps[index];
      return nth < at.edge_count ? edges[at.first_edge + nth].to : nth == at.edge_count ? at.inside : no_index;
    });
  }

  /// Those from which no way leads to `end`, as in a loop that only a call of `exit` leaves.
  index_list endless_steps() const {
    std::vector<index_list> sources(steps.size());
    for (std::uint32_t i = 0; i < steps.size(); ++i) {
      for (const edge& each : edges_of(steps[i])) sources[each.to].push_back(i);
    }
    std::vector<bool> ends(steps.size());
    ends[end] = true;
    for (index_list work = {end}; !work.empty();) {
      const std::uint32_t at = work.back();
      work.pop_back();
      for (const std::uint32_t source : sources[at]) {
        if (!ends[source]) work.push_back(source);
        ends[source] = true;
      }
    }
    index_list endless;
    for (std::uint32_t i = 0; i < steps.size(); ++i) {
      if (!ends[i]) endless.push_back(i);
    }
    return endless;
  }

  std::vector<step> steps = std::vector<step>(1);
  std::vector<edge> edges;
};

/// Where an old route's counts lie on a new one.
struct placement {
  struct step_pair {
    std::uint32_t old_step, new_step;
    double count;
    double score;  ///< As `step_likeness` gives it.
  };

  placement() = default;
  placement(const route<>& olds, const route<>& news, double unknown)
      : old_steps(olds.steps.size()),
        new_steps(news.steps.size(), unknown),
        new_edges(news.edges.size(), unknown),
        misses(news.edges.size()),
        old_entries(olds.steps.size()),
        new_entries(news.steps.size()) {}

  std::vector<double> old_steps, new_steps, new_edges, misses;  ///< Counts. A negative one is unknown.
  std::vector<double> old_entries, new_entries;                 ///< By call: how often it led into its copy.
  std::vector<step_pair> pairs;                                 ///< A step may be in several.
};

}  // namespace profcore::inline v1::detail::match
