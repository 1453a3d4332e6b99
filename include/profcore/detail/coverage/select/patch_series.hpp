#pragma once

// Following lines through changes.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/coverage/inputs.hpp"
#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/declarations.hpp"

namespace profcore::inline v1::coverage::detail {

/// The number of `line` after the lines `gone` were taken out, and others put in that became the lines `come`.
/// It is 0 for one of `gone`. With the lists swapped, it leads back.
template <class = void>
std::uint32_t follow_line(std::uint32_t line, const std::vector<std::uint32_t>& gone,
                          const std::vector<std::uint32_t>& come) {
  const auto before = std::lower_bound(gone.begin(), gone.end(), line);
  if (before != gone.end() && *before == line) return 0;
  const auto rank = static_cast<std::uint32_t>(line - (before - gone.begin()));
  const auto after = std::partition_point(
      come.begin(), come.end(), [&](const std::uint32_t& each) { return each - (&each - come.data()) <= rank; });
  return rank + static_cast<std::uint32_t>(after - come.begin());
}

/// Makes `first` the change that has the effect of both.
template <class = void>
PROFCORE_DETAIL_COLD void append_change(changed_file& first, changed_file second) {
  const auto join = [](std::vector<std::uint32_t> kept, const std::vector<std::uint32_t>& moved,
                       const std::vector<std::uint32_t>& gone, const std::vector<std::uint32_t>& come) {
    for (const std::uint32_t line : moved) {
      if (const std::uint32_t now = follow_line(line, gone, come)) kept.push_back(now);
    }
    stable_sort_by(kept, std::less<>());
    return kept;
  };
  if (second.sample_line == 0 && first.sample_line != 0) {
    second.sample_line = follow_line(first.sample_line, second.removed, second.added);
    second.sample_text = first.sample_text;
  }
  // Where both show a line, the earlier stays too, so that a series with a commit left out fits no source.
  for (shown_line& each : first.shown) {
    each.number = follow_line(each.number, second.removed, second.added);
    if (each.number != 0) second.shown.push_back(std::move(each));
  }
  stable_sort_by(second.shown, [](const shown_line& a, const shown_line& b) { return a.number < b.number; });
  const auto is_repeated = [](const shown_line& a, const shown_line& b) {
    return a.number == b.number && a.text == b.text;
  };
  second.shown.erase(std::unique(second.shown.begin(), second.shown.end(), is_repeated), second.shown.end());
  first = {std::move(second.path),
           first.old_path,
           join(second.added, first.added, second.removed, second.added),
           join(first.removed, second.removed, first.added, first.removed),
           second.sample_line,
           std::move(second.sample_text),
           std::move(second.shown),
           first.is_hidden || second.is_hidden,
           false,
           second.is_submodule};
}

}  // namespace profcore::inline v1::coverage::detail
