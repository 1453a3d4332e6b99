#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/arithmetic.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/dwarf/address_range.hpp"
#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/symbol/symbolizer.hpp"
#include "profcore/trace/counters.hpp"

// How the line-based and the probe-based generator read ranges and branches.

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// Cuts ranges that may overlap into stretches that don't, in order of address, each with the sum of the counts.
template <class = void>
std::vector<range_count> disjoint_stretches(std::span<const range_count> ranges) {
  const auto overlaps = [](const range_count& a, const range_count& b) { return a.last >= b.first; };
  if (std::adjacent_find(ranges.begin(), ranges.end(), overlaps) == ranges.end())
    return {ranges.begin(), ranges.end()};
  std::vector<range_count> starts(ranges.begin(), ranges.end()), ends = starts, stretches;
  binary::detail::sort_by(starts, &range_count::first);
  binary::detail::sort_by(ends, &range_count::last);
  std::uint64_t position = 0, sum = 0, carry = 0;
  const auto add_up_to = [&](std::uint64_t last) {
    stretches.push_back({position, last, carry != 0 ? max_u64 : sum});
  };
  for (std::size_t opened = 0, closed = 0; closed < ends.size();) {
    if (opened < starts.size() && starts[opened].first <= ends[closed].last) {
      const range_count& opening = starts[opened];
      if (opened++ > closed && position < opening.first) add_up_to(opening.first - 1);
      position = opening.first;
      sum += opening.count;
      carry += sum < opening.count ? 1U : 0U;
    } else {
      const range_count& closing = ends[closed++];
      if (position <= closing.last) add_up_to(closing.last);
      if (closing.last == max_u64) break;
      position = closing.last + 1;
      carry -= sum < closing.count ? 1U : 0U;
      sum -= closing.count;
    }
  }
  return stretches;
}

/// The function whose entry is `target`, if any. Any branch there is a call, a tail call too.
template <class = void>
result<function_range> function_entered_at(code_ref code, std::uint64_t target) {
  if (target == external_address) return function_range{};
  result<function_range> function = code.function_at(target);
  if (function && (function->begin != target || !function->is_entry)) return function_range{};
  return function;
}

/// `ranges`, and a range of count 0 over each function in which one starts: a compiler takes a line that is
/// missing for unknown, and a line of 0 for cold.
template <class = void>
result<std::vector<range_count>> with_zero_fill(code_ref code, std::vector<range_count> ranges,
                                                bool all_functions) {
  std::vector<function_range> parts;
  if (all_functions) PROFCORE_DETAIL_TRY(code.all_functions(parts));
  table<std::uint64_t, bool> listed;  // Each part lists all the others, so only one of them is asked.
  for (const range_count& range : all_functions ? std::span<range_count>{} : ranges) {
    const result<function_range> function = code.function_at(range.first);
    if (!function) return function.error();
    if (function->name.empty() || listed.find(function->begin) != nullptr) continue;
    const std::size_t first = parts.size();
    parts.push_back(*function);
    PROFCORE_DETAIL_TRY(code.parts_of(*function, parts));
    for (const function_range& part : std::span(parts).subspan(first)) listed[part.begin] = true;
  }
  for (const function_range& part : parts) {
    if (part.begin < part.end) ranges.push_back({part.begin, part.end - 1, 0});
  }
  return ranges;
}

}  // namespace profcore::inline v1::trace::detail
