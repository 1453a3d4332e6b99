#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/match/index_list.hpp"

namespace profcore::inline v1::detail::match {

struct aligned_pair {
  std::uint32_t old_index, new_index;
  double score;
};

/// Pairs the items of two rising sequences of numbers, such as lines, in order, so that the pairs' scores have the
/// largest sum. Each change in the difference between the numbers of a pair costs `move_cost`, so a run of items
/// that moved together stays together even where it looks different. With `starts_level`, the first pair pays for
/// any difference.
///
/// Only a band around the diagonal is searched, which keeps the time linear in long sequences.
template <class = void>
std::vector<aligned_pair> align(std::span<const std::int64_t> olds, std::span<const std::int64_t> news,
                                function_ref<double(std::uint32_t, std::uint32_t)> score_of, double move_cost,
                                bool starts_level = true) {
  struct link {
    std::uint32_t old_index, new_index, before;
  };
  struct path {
    double score = 0;
    std::uint32_t last = no_index;  // In `links`.
  };
  constexpr std::size_t reach = 400;
  const std::size_t width = std::min(news.size(), 2 * reach);
  std::vector<link> links;
  // The best paths through the rows so far: that end within the first `j` new items, and that end in each shift.
  std::vector<path> within(news.size() + 1);
  table<std::uint64_t, path> by_shift;
  if (starts_level) by_shift[0] = {};
  std::size_t filled = 0;
  for (std::uint32_t i = 0; i < olds.size(); ++i) {
    const std::size_t middle = to_size(std::uint64_t{i} * news.size() / olds.size());
    const std::size_t first = std::min(middle - std::min(middle, reach), news.size() - width);
    for (; filled < first + width; ++filled) within[filled + 1] = within[filled];
    path corner = within[first];
    for (auto j = static_cast<std::uint32_t>(first); j < first + width; ++j) {
      const bool starts_anew = !starts_level && corner.score < move_cost;
      const path moved = starts_anew ? path{} : path{corner.score - move_cost, corner.last};
      corner = within[j + 1];
      if (within[j].score > corner.score) within[j + 1] = within[j];
      const double score = score_of(i, j);
      if (score <= 0) continue;
      const auto [level, is_new] = by_shift.insert(static_cast<std::uint64_t>(news[j] - olds[i]));
      const path from = is_new || moved.score > level.score ? moved : level;
      level = {from.score + score, size_of(links)};
      links.push_back({i, j, from.last});
      if (level.score > within[j + 1].score) within[j + 1] = level;
    }
  }
  std::vector<aligned_pair> found;
  for (std::uint32_t next = within[filled].last; next != no_index; next = links[next].before) {
    const link& each = links[next];
    found.push_back({each.old_index, each.new_index, score_of(each.old_index, each.new_index)});
  }
  std::reverse(found.begin(), found.end());
  return found;
}

}  // namespace profcore::inline v1::detail::match
