#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/coverage/check/doubts.hpp"
#include "profcore/detail/coverage/percent.hpp"
#include "profcore/detail/coverage/pipeline.hpp"

namespace profcore::inline v1::coverage::detail {

/// How many of `total` must be covered. A percentage is taken to nine decimals, and the rest is exact.
template <class = void>
std::uint64_t least_covered(std::uint64_t total, double percent) {
  constexpr std::uint64_t whole = 100'000'000'000;
  const auto share = static_cast<std::uint64_t>(std::llround((percent < 100 ? std::max(percent, 0.0) : 100) * 1e9));
  const wide_product wanted = multiply_wide(total, share);
  const auto is_enough = [&](std::uint64_t covered) {
    const wide_product have = multiply_wide(covered, whole);
    return std::pair(have.high, have.low) >= std::pair(wanted.high, wanted.low);
  };
  auto least = static_cast<std::uint64_t>(static_cast<double>(total) * static_cast<double>(share) / whole);
  while (least != 0 && is_enough(least - 1)) --least;
  while (!is_enough(least)) ++least;
  return least;
}

template <class = void>
PROFCORE_DETAIL_COLD std::vector<shortfall> find_shortfalls(const project<>& all,
                                                            std::span<const threshold> thresholds,
                                                            const warning_handler& on_warning,
                                                            executor_ref threads) {
  std::vector<shortfall> failures = find_doubts(all, thresholds);
  const bool is_in_doubt = !failures.empty();
  const auto figure_for = [](const summary& figures, const threshold& each) {
    return figures.*metric_figures[static_cast<std::uint8_t>(each.metric)];
  };
  const auto hold = [&](std::string_view path, const summary& figures, bool is_file) {
    for (const threshold& each : thresholds) {
      const figure found = figure_for(figures, each);
      const std::uint64_t least = least_covered(found.total, each.percent);
      if (each.is_for_each_file == is_file && found.covered < least)
        failures.push_back({each, std::string(path), found, least - found.covered});
    }
  };
  const std::vector<summary> figures = summaries_of(all, all.reported, threads);
  const summary total = sum_of(figures);
  for (std::size_t i = 0; i < figures.size(); ++i) hold(all.files[all.reported[i]].path, figures[i], true);
  hold({}, total, false);
  for (const threshold& each : thresholds) {
    if (all.has_patch || is_in_doubt || figure_for(total, each).total != 0) continue;
    warn(on_warning, fail(errc::empty, {"the threshold on ", to_string(each.metric),
                                        " holds only because there is nothing to measure"}));
  }
  return failures;
}

}  // namespace profcore::inline v1::coverage::detail
