#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/coverage/records.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/ordering.hpp"

namespace profcore::inline v1::coverage::detail {

/// The column of a range that runs to the end of its line.
inline constexpr std::uint32_t end_of_line = 0xffffffff;
inline constexpr std::uint32_t largest_line = 1U << 24;

/// Ranges that ascend and do not touch.
struct line_set {
  std::vector<line_range> ranges;

  bool empty() const noexcept { return ranges.empty(); }
  bool meets(line_range lines) const noexcept {
    const auto found = std::ranges::lower_bound(ranges, lines.first, {}, &line_range::last);
    return found != ranges.end() && found->first <= lines.last;
  }
  bool contains(std::uint32_t line) const noexcept { return !empty() && meets({line, line}); }
  /// No earlier range may start later.
  void append(line_range lines) {
    if (empty() || lines.first > ranges.back().last + 1) ranges.push_back(lines);
    ranges.back().last = std::max(ranges.back().last, lines.last);
  }
};

template <class = void>
line_set lines_of(std::vector<line_range> ranges) {
  stable_sort_by(ranges, [](const line_range& a, const line_range& b) { return a.first < b.first; });
  line_set joined;
  for (const line_range& each : ranges) joined.append(each);
  return joined;
}

template <class = void>
line_set all_lines_but(const line_set& lines) {
  line_set others;
  std::uint32_t next = 0;
  for (const line_range& each : lines.ranges) {
    if (each.first > next) others.ranges.push_back({next, each.first - 1});
    next = each.last + 1;
  }
  others.ranges.push_back({next, end_of_line - 1});
  return others;
}

/// Joins neighbours in `lines` that `is_wanted(index)` accepts.
template <class = void>
std::vector<line_range> stretches_of(std::span<const line> lines, function_ref<bool(std::size_t)> is_wanted) {
  std::vector<line_range> stretches;
  bool is_open = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool was_open = std::exchange(is_open, is_wanted(i));
    if (is_open && !was_open) stretches.push_back({lines[i].number, 0});
    if (is_open) stretches.back().last = lines[i].number;
  }
  return stretches;
}

}  // namespace profcore::inline v1::coverage::detail
