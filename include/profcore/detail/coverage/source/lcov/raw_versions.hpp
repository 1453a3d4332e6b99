#pragma once

// Whether tracefiles and raw files are of one version of a source. Only their lines can show that.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "profcore/detail/coverage/source/lcov/versions.hpp"

namespace profcore::inline v1::coverage::detail::lcov {

/// Finds a function whose lines in `raw` are those in `traced`, shifted.
template <class = void>
std::optional<version_clash> find_shift(const file& traced, const file& raw) {
  const auto lines_in = [](const file& whole, const function& one) {
    const auto first = std::ranges::lower_bound(whole.lines, one.range.begin.line, {}, &line::number);
    return std::span(first,
                     std::ranges::upper_bound(first, whole.lines.end(), one.range.end.line, {}, &line::number));
  };
  table<std::string_view, const function*> by_name;  // Null for a name that several have.
  for (const function& each : raw.functions) {
    const auto [known, is_new] = by_name.insert(each.name);
    known = is_new ? &each : nullptr;
  }
  for (const function& one : traced.functions) {
    const function* const* const found = by_name.find(one.name);
    if (found == nullptr || *found == nullptr) continue;
    const std::span<const line> own = lines_in(traced, one), other = lines_in(raw, **found);
    const std::uint32_t start = one.range.begin.line, other_start = (*found)->range.begin.line;
    // Compilers differ by a line on where a function starts and ends.
    const bool is_unbroken = !own.empty() && own.back().number - own.front().number + 1 == own.size();
    if (own.size() < 2 || start == other_start ||
        (is_unbroken && std::max(start, other_start) - std::min(start, other_start) == 1))
      continue;
    if (std::ranges::equal(own, other, [&](line a, line b) { return a.number - start == b.number - other_start; }))
      return shift_of(one.name, start, other_start);
  }
  return std::nullopt;
}

}  // namespace profcore::inline v1::coverage::detail::lcov
