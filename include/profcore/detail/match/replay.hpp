#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "profcore/detail/match/prospects.hpp"

namespace profcore::inline v1::detail::match {

/// Runs an old route's counts through a new route, by the best moves. An old block may so land on several new ones,
/// or several on one, as when a compiler copies or merges code. Without old steps, the result is a plain guess.
template <class = void>
class replay {
  using step = route<>::step;
  using move = prospects<>::move;
  using crowd = std::map<std::uint32_t, double>;  // How many runs are at each new step, by its rank in postorder.

 public:
  replay(const route<>& olds, const route<>& news)
      : olds_(olds), news_(news), ahead_(olds, news), rank_(ranks_of(ahead_.new_order)) {}

  placement run(double entries) && {
    walk(entries);
    if (!has_past()) return std::move(out_);
    ahead_.learn(out_);
    walk(entries);
    return std::move(out_);
  }

 private:
  /// Shares of a step's runs: a smaller group is dropped, and one under the second no longer divides.
  static constexpr double least_group = 1e-4, least_divided = 2e-3;

  /// These bound the work for each old step where its runs scatter, as between two unrelated functions.
  static constexpr std::size_t most_groups = 64, most_turns = 4096;

  static void keep_largest(crowd& here) {
    if (here.size() <= most_groups) return;
    std::vector<std::pair<std::uint32_t, double>> groups(here.begin(), here.end());
    std::stable_sort(groups.begin(), groups.end(),
                     [](const auto& x, const auto& y) { return x.second > y.second; });
    here = crowd(groups.begin(), groups.begin() + most_groups);
    double kept = 0;
    for (const auto& each : here) kept += each.second;
    for (auto& each : here) each.second /= kept;
  }

  bool has_past() const noexcept { return olds_.steps.size() > route<>::start; }

  /// Each old step's count is known, so only where its runs are has to settle, which takes a few rounds however
  /// often a loop ran.
  void walk(double entries) {
    arriving_.assign(olds_.steps.size(), {});
    settled_.assign(olds_.steps.size(), {});
    cases_.clear();
    for (int round = 0; round < (has_past() ? sweeps::walk : 1); ++round) {
      out_ = placement(olds_, news_, 0);
      paired_.clear();
      part_shares_.assign(olds_.steps.back().part + 1, 0);
      part_shares_[0] = 1;
      arriving_[has_past() ? route<>::start : route<>::end][rank_[route<>::start]] += entries;
      for (auto a = ahead_.old_order.rbegin(); a != ahead_.old_order.rend(); ++a) advance(*a, round > 1);
    }
    for (const auto& [steps, count] : paired_)
      out_.pairs.push_back({steps.first, steps.second, count, ahead_.likeness(steps.first, steps.second)});
  }

  void advance(std::uint32_t a, bool damps) {
    crowd here = std::exchange(arriving_[a], {});
    double arrived = 0;
    for (const auto& each : here) arrived += each.second;
    const double count = a == route<>::end ? arrived : olds_.steps[a].count * part_shares_[olds_.steps[a].part];
    if (count <= 0) return;
    // No edge leads to a landing pad.
    if (arrived <= 0) here = {{rank_[ahead_.best_place(a)], arrived = 1}};
    // Without damping, the runs of an unrolled loop would swing between its copies.
    const double kept = damps && !settled_[a].empty() ? 0.5 : 0;
    for (auto& each : here) each.second *= (1 - kept) / arrived;
    for (const auto& each : settled_[a]) here[each.first] += kept * each.second;
    std::erase_if(here, [](const auto& each) { return each.second < least_group; });
    keep_largest(here);
    settled_[a] = here;
    out_.old_steps[a] = count;
    for (std::size_t turns = 0; !here.empty() && turns < most_turns; ++turns) {
      const auto [rank, share] = *here.rbegin();
      here.erase(rank);
      if (share >= least_group) take(a, ahead_.new_order[rank], share, here);
    }
  }

  /// Moves a share of the runs of `a`. Those that stay at `a` go back to `here`.
  void take(std::uint32_t a, std::uint32_t b, double share, crowd& here) {
    const step& from = olds_.steps[a];
    const double runs = share * out_.old_steps[a];
    switch (ahead_.move_at(a, b)) {
      case move::pair:
        return pair(a, b, runs);
      case move::skip_old:
        for (const auto& each : olds_.edges_of(from)) arriving_[each.to][rank_[b]] += runs * each.share;
        return;
      case move::enter_old:
        out_.old_entries[a] += runs;
        part_shares_[olds_.steps[from.inside].part] += runs / from.count;
        arriving_[from.inside][rank_[b]] += runs;
        return;
      case move::skip_new:
        return skip_new(a, b, share, here);
      case move::enter_new:
        out_.new_steps[b] += runs;
        out_.new_entries[b] += runs;
        here[rank_[news_.steps[b].inside]] += share;
    }
  }

  void pair(std::uint32_t a, std::uint32_t b, double runs) {
    const step &from = olds_.steps[a], &to = news_.steps[b];
    out_.new_steps[b] += runs;
    paired_[{a, b}] += runs;
    const index_list* const cases = from.kind == route<>::kind::fan ? &cases_of(a, b) : nullptr;
    const bool is_crossed = from.kind == route<>::kind::fork && ahead_.are_crossed(from, to);
    for (std::uint32_t i = 0; i < from.edge_count; ++i) {
      const auto& old_edge = olds_.edges[from.first_edge + i];
      const std::uint32_t j = to.first_edge + (cases != nullptr ? (*cases)[i] : is_crossed ? 1 - i : i);
      if (old_edge.share == 0) continue;
      out_.new_edges[j] += runs * old_edge.share;
      out_.misses[j] += runs * old_edge.share * old_edge.miss_rate;
      arriving_[old_edge.to][rank_[news_.edges[j].to]] += runs * old_edge.share;
    }
  }

  /// Runs divide at a new branch by how likely each edge is, and by how much worse its prospect is than the best.
  void skip_new(std::uint32_t a, std::uint32_t b, double share, crowd& here) {
    const step& at = news_.steps[b];
    out_.new_steps[b] += share * out_.old_steps[a];
    std::vector<double> odds(at.edge_count);
    const bool divides = at.edge_count > 1 && share >= least_divided;
    const double ignored = has_past() && at.part == 0 ? lookahead::length_ignored : 1;
    for (std::uint32_t i = 0; i < at.edge_count; ++i) {
      odds[i] = ahead_.after_skip(a, at.first_edge + i);
      if (divides) odds[i] += ignored * ahead_.length_beyond(a, at.first_edge + i);
    }
    const auto best = static_cast<std::size_t>(std::max_element(odds.begin(), odds.end()) - odds.begin());
    const double most = odds[best];
    double total = 0;
    for (std::uint32_t i = 0; i < at.edge_count; ++i) {
      const double nearness = divides || i == best ? std::exp((odds[i] - most) / lookahead::spread) : 0;
      total += odds[i] = news_.edges[at.first_edge + i].share * nearness;
    }
    for (std::uint32_t i = 0; i < at.edge_count; ++i) {
      if (odds[i] == 0) continue;
      out_.new_edges[at.first_edge + i] += share * out_.old_steps[a] * odds[i] / total;
      here[rank_[news_.edges[at.first_edge + i].to]] += share * odds[i] / total;
    }
  }

  /// The new case for each old one. They bid for them, so that two share one only if nothing else comes near.
  const index_list& cases_of(std::uint32_t a, std::uint32_t b) {
    constexpr float least_bid = 0.25F;
    const step &from = olds_.steps[a], &to = news_.steps[b];
    index_list& chosen = cases_[{a, b}];
    if (chosen.size() == from.edge_count) return chosen;
    chosen.resize(from.edge_count);
    const auto highest = static_cast<float>(toll::shared_case);
    std::vector<float> prices(to.edge_count);
    index_list holders(to.edge_count, no_index);
    for (std::uint32_t next = 0; next < from.edge_count; ++next) {
      for (std::uint32_t bidder = next; bidder != no_index;) {
        float best = -1e9F, second = best;
        for (std::uint32_t j = 0; j < to.edge_count; ++j) {
          const float gain = ahead_.case_value(from.first_edge + bidder, to.first_edge + j) - prices[j];
          second = std::max(second, std::min(best, gain));
          if (gain > best) best = gain, chosen[bidder] = j;
        }
        float& price = prices[chosen[bidder]];
        if (price >= highest) break;
        price = std::min(highest, price + best - second + least_bid);
        std::swap(holders[chosen[bidder]], bidder);
      }
    }
    return chosen;
  }

  using both_steps = std::pair<std::uint32_t, std::uint32_t>;

  const route<>&olds_, &news_;
  prospects<> ahead_;
  index_list rank_;
  std::vector<crowd> arriving_, settled_;  // By old step: counts, and the shares of the last round.
  std::vector<double> part_shares_;        // By old part: the share of its call's runs that enter it.
  std::map<both_steps, double> paired_;
  std::map<both_steps, index_list> cases_;
  placement out_;
};

}  // namespace profcore::inline v1::detail::match
