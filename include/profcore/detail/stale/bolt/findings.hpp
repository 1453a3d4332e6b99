#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "profcore/detail/stale/bolt/routes.hpp"

namespace profcore::inline v1::stale::detail {

/// What a placement shows of each part of its two routes: whether its blocks were found, and where. Calls
/// prove nothing here, since unrelated code calls the same functions.
template <class = void>
class findings {
 public:
  findings(const bolt_route<>& olds, const bolt_route<>& news, const placement& placed)
      : old_parts_(olds.parts.size()),
        new_parts_(news.parts.size()),
        weights_(olds.parts.size()),
        growth_(olds.steps.size()) {
    count_runs(olds, placed.old_steps, old_parts_);
    count_runs(news, placed.new_steps, new_parts_);
    for (const route<>::step& each : olds.steps)
      own_calls_.runs += each.part == 0 && each.kind == route<>::kind::call ? each.count : 0;
    for (const placement::step_pair& each : placed.pairs) {
      const route<>::step& from = olds.steps[each.old_step];
      const bool is_same_call = from.callee != 0 && from.callee == news.steps[each.new_step].callee;
      if (from.part == 0 && from.target != route<>::target::stub && is_same_call) own_calls_.found += each.count;
      if (from.kind == route<>::kind::call || from.count == 0) continue;
      const std::uint32_t new_part = news.steps[each.new_step].part;
      const double instructions = each.count * news.steps[each.new_step].instructions;
      growth_[each.old_step] += instructions - each.count * from.instructions;
      if (from.part != 0) growth_[olds.parts[from.part].call] += instructions;
      const double found = each.count * std::clamp(each.score / points::certain, 0.0, 1.0);
      old_parts_[from.part].found += found;
      new_parts_[new_part].found += found;
      const bolt::block& block = *olds.origins[each.old_step].block;
      auto weight = static_cast<double>(block.events);
      for (const bolt::successor& edge : block.successors) weight += static_cast<double>(edge.count);
      weights_[from.part][new_part] += weight * each.count / from.count;
    }
  }

  /// From 0 to 1: how much of what a part runs has a partner that looks like it.
  double found_of_old(std::size_t part) const noexcept { return old_parts_[part].share(); }
  double found_of_new(std::size_t part) const noexcept { return new_parts_[part].share(); }

  /// The same for the function itself. Under its own name, making the same calls is a likeness too.
  double resemblance() const noexcept { return std::max(found_of_old(0), own_calls_.share()); }

  /// Whether it now holds the code of some callee.
  bool holds_callee() const noexcept {
    return std::any_of(old_parts_.begin() + 1, old_parts_.end(),
                       [](const tally& each) { return each.share() >= copies::least_found; });
  }

  /// How many more instructions now run at an old step. For a call, they are those of the blocks that its copy is
  /// paired with.
  double growth_at(std::uint32_t old_step) const noexcept { return growth_[old_step]; }

  /// The weight of an old part's function that was paired, by new part.
  const std::map<std::uint32_t, double>& weights_of(std::size_t old_part) const noexcept {
    return weights_[old_part];
  }

  /// Of the functions that hold the new parts, or `no_index`, the one that got most of an old part.
  std::uint32_t main_holder(std::size_t old_part, index_span holders) const noexcept {
    std::pair<double, std::uint32_t> heaviest = {0, holders[0]};
    for (const auto& [new_part, weight] : weights_[old_part]) {
      if (holders[new_part] != no_index && weight > heaviest.first) heaviest = {weight, holders[new_part]};
    }
    return heaviest.second;
  }

 private:
  struct tally {
    double runs = 0, found = 0;
    double share() const noexcept { return runs > 0 ? found / runs : 0; }
  };

  static void count_runs(const route<>& side, const std::vector<double>& counts, std::vector<tally>& parts) {
    for (std::uint32_t i = route<>::start; i < side.steps.size(); ++i) {
      if (side.steps[i].kind != route<>::kind::call) parts[side.steps[i].part].runs += counts[i];
    }
  }

  std::vector<tally> old_parts_, new_parts_;
  tally own_calls_;
  std::vector<std::map<std::uint32_t, double>> weights_;
  std::vector<double> growth_;  // By old step.
};

}  // namespace profcore::inline v1::stale::detail
