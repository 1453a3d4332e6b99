#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "profcore/detail/match/arithmetic.hpp"
#include "profcore/detail/match/route.hpp"
#include "profcore/detail/match/weights.hpp"

namespace profcore::inline v1::detail::match {

/// What speaks for a pair of steps by themselves. Above 0, they are more likely the same code than not.
template <class = void>
class step_likeness {
  using step = route<>::step;
  using kind = route<>::kind;
  using target = route<>::target;

 public:
  step_likeness(const route<>& olds, const route<>& news) : olds_(olds), news_(news) {
    table<std::uint64_t, std::uint32_t> loose, strict;
    for (const step& each : news.steps) ++loose[each.hash.loose()], ++strict[each.hash.strict()];
    const auto rarity = [](std::uint32_t holders) { return 2 / (2 + std::log2(holders)); };
    for (const step& each : news.steps) {
      worth_.push_back({points::loose_hash + points::rare_loose_hash * rarity(loose[each.hash.loose()]),
                        points::rare_strict_hash * rarity(strict[each.hash.strict()])});
    }
  }

  double operator()(std::uint32_t old_index, std::uint32_t new_index) const noexcept {
    const step &a = olds_.steps[old_index], &b = news_.steps[new_index];
    if (a.kind == kind::call) return call_score(a, b);
    double score = points::size * (likeness(a.instructions + 1.0, b.instructions + 1.0) - 1);
    if (a.hash.bits != 0 && b.hash.bits != 0) {
      if (a.hash.loose() == b.hash.loose()) score += worth_[new_index].loose;
      if (a.hash.strict() == b.hash.strict()) score += worth_[new_index].strict;
      // A neighbours' hash of 0 is unknown, unless there are none.
      if (a.hash.predecessors() == b.hash.predecessors() && (a.hash.predecessors() != 0 || a.place + b.place == 0))
        score += points::neighbour_hash;
      if (a.hash.successors() == b.hash.successors() && (a.hash.successors() != 0 || a.degree + b.degree == 0))
        score += points::neighbour_hash;
    }
    if (a.kind == kind::straight) score -= points::no_branch;
    if (!a.probes.empty()) score += probe_score(a, b);
    if (a.part != 0 || b.part != 0) return score;
    const double distance =
        std::abs(static_cast<double>(a.place) / a.places - static_cast<double>(b.place) / b.places);
    return score - points::distance * std::min(distance, points::farthest);
  }

 private:
  struct worth {
    double loose, strict;
  };

  static double call_score(const step& a, const step& b) noexcept {
    if (a.callee == b.callee && a.callee != 0) return a.is_reshaped ? 0 : points::callee;
    const bool may_agree = b.target == target::indirect
                               ? a.target == target::indirect || a.target == target::perhaps_indirect
                               : b.target == target::stub && a.target == target::stub && a.callee == 0;
    return may_agree ? 0 : -points::other_callee;
  }

  static double probe_score(const step& a, const step& b) noexcept {
    double shared = 0;
    for_each_shared(a.probes, b.probes, [&](std::uint64_t) { ++shared; });
    return points::probes * likeness(2 * shared, static_cast<double>(a.probes.size() + b.probes.size()));
  }

  const route<>&olds_, &news_;
  std::vector<worth> worth_;  // By new step: what an equal hash counts for. A rare one says more.
};

}  // namespace profcore::inline v1::detail::match
