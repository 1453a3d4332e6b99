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

/// Pairs the items of two numbered sequences, such as lines, in order, so that the pairs' scores have the largest
/// sum. Each change in the difference between the numbers of a pair costs `move_cost`, so a run of items that moved
/// together stays together even where it looks different. With `starts_level`, the first pair pays for any
/// difference.
///
/// Only a band around the diagonal is searched, which keeps the time linear in long sequences.
template <class = void>
std::vector<aligned_pair> align(std::span<const std::int64_t> olds, std::span<const std::int64_t> news,
                                function_ref<double(std::uint32_t, std::uint32_t)> score_of, double move_cost,
                                bool starts_level = true) {
  enum step : std::uint8_t { skips_old, skips_new, pairs };
  struct path {
    double score = 0;
    std::int64_t shift = 0;
    bool has_shift = false;
  };
  constexpr std::size_t reach = 400;
  const std::size_t width = std::min(news.size(), 2 * reach);
  const auto first_of = [&](std::size_t row) {
    const std::size_t middle = to_size(std::uint64_t{row} * news.size() / olds.size());
    return std::min(middle - std::min(middle, reach), news.size() - width);
  };
  // `best[j]` is the best path through the rows so far and the first `j` new items, up to `filled`.
  std::vector<path> best(news.size() + 1, path{0, 0, starts_level});
  std::vector<step> steps(olds.size() * width);
  std::size_t filled = 0;
  for (std::uint32_t i = 0; i < olds.size(); ++i) {
    const std::size_t first = first_of(i);
    for (; filled < first + width; ++filled) best[filled + 1] = best[filled];
    path corner = best[first];
    for (std::size_t j = first; j < first + width; ++j) {
      const std::int64_t shift = news[j] - olds[i];
      const double cost = corner.has_shift && corner.shift != shift ? move_cost : 0;
      const path paired{corner.score + score_of(i, static_cast<std::uint32_t>(j)) - cost, shift, true};
      step& taken = steps[i * width + j - first];
      path& here = best[j + 1];
      corner = here;
      taken = skips_old;
      if (best[j].score > here.score) here = best[j], taken = skips_new;
      if (paired.score > here.score) here = paired, taken = pairs;
    }
  }
  std::vector<aligned_pair> found;
  for (std::size_t i = olds.size(), j = news.size(); i > 0 && j > 0;) {
    const std::size_t first = first_of(i - 1);
    const step taken = j <= first          ? skips_old
                       : j > first + width ? skips_new
                                           : steps[(i - 1) * width + j - 1 - first];
    if (taken != skips_new) --i;
    if (taken != skips_old) --j;
    const auto old_index = static_cast<std::uint32_t>(i), new_index = static_cast<std::uint32_t>(j);
    if (taken == pairs) found.push_back({old_index, new_index, score_of(old_index, new_index)});
  }
  std::reverse(found.begin(), found.end());
  return found;
}

}  // namespace profcore::inline v1::detail::match
