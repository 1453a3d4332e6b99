#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "profcore/detail/match/route.hpp"
#include "profcore/detail/match/weights.hpp"

namespace profcore::inline v1::detail::match {

/// Where an old block is likely to lie among the new ones. A compiler lays out alike source in alike order, so a
/// block keeps its distance from the sure pairs around it. That tells twins apart, such as the cases of a switch.
template <class = void>
class layout_guess {
 public:
  layout_guess() = default;

  /// `anchors` has the place of a new block, or `no_index`, for each old step.
  layout_guess(const route<>& olds, index_span anchors) : guesses_(olds.steps.size()) {
    for (std::uint32_t first = 0, end = 0; first < olds.steps.size(); first = end) {
      while (end < olds.steps.size() && olds.steps[end].part == olds.steps[first].part) ++end;
      const index_list chain = longest_chain(anchors, first, end);
      std::size_t next = 0;
      for (std::uint32_t i = first; i < end && chain.size() >= least_anchors; ++i) {
        while (next < chain.size() && chain[next] < i) ++next;
        const auto seen_from = [&](std::size_t link) {
          const double step = static_cast<double>(olds.steps[i].place) - olds.steps[chain[link]].place;
          return sighting{anchors[chain[link]] + step,
                          leeway::near_anchor + leeway::for_each_block * std::abs(step)};
        };
        const std::size_t after = next < chain.size() && chain[next] == i ? next + 1 : next;
        guesses_[i] = {seen_from(next > 0 ? next - 1 : after), seen_from(after < chain.size() ? after : next - 1)};
      }
    }
  }

  std::optional<double> place_of(std::uint32_t old_index) const noexcept {
    if (guesses_.empty() || guesses_[old_index].before.leeway == 0) return {};
    const guess& both = guesses_[old_index];
    return both.before.leeway <= both.after.leeway ? both.before.place : both.after.place;
  }

  /// From 0 to 1. It is 0 if there is no guess.
  double closeness(std::uint32_t old_index, std::uint32_t new_place) const noexcept {
    if (guesses_.empty() || guesses_[old_index].before.leeway == 0) return 0;
    const auto from = [&](const sighting& each) {
      return 1 / (1 + std::abs(each.place - new_place) / each.leeway);
    };
    return (from(guesses_[old_index].before) + from(guesses_[old_index].after)) / 2;
  }

 private:
  static constexpr std::size_t least_anchors = 3;

  struct sighting {
    double place = 0, leeway = 0;
  };
  struct guess {
    sighting before, after;
  };

  /// The most old steps of a range whose anchors are in order.
  static index_list longest_chain(index_span anchors, std::uint32_t first, std::uint32_t end) {
    index_list ends, previous(end - first), chain;  // `ends[n]` ends the best chain of n + 1 links.
    for (std::uint32_t i = first; i < end; ++i) {
      if (anchors[i] == no_index) continue;
      const auto at = std::partition_point(ends.begin(), ends.end(),
                                           [&](std::uint32_t each) { return anchors[each] < anchors[i]; });
      previous[i - first] = at == ends.begin() ? no_index : at[-1];
      at == ends.end() ? ends.push_back(i) : void(*at = i);
    }
    for (std::uint32_t i = ends.empty() ? no_index : ends.back(); i != no_index; i = previous[i - first])
      chain.push_back(i);
    std::reverse(chain.begin(), chain.end());
    return chain;
  }

  std::vector<guess> guesses_;
};

}  // namespace profcore::inline v1::detail::match
