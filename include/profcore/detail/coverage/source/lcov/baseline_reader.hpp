#pragma once

// A tracefile as a baseline, which has only lines, under the paths as they are spelled.

#include <string>

#include "profcore/coverage/checks.hpp"
#include "profcore/detail/coverage/source/lcov/parser.hpp"

namespace profcore::inline v1::coverage::detail::lcov {

template <class = void>
result<baseline> read_baseline(stream_ref from, const limits& bounds) {
  input in(std::move(from), bounds);
  memory_budget budget(bounds);
  table<std::string, table<std::uint32_t, std::uint64_t>> files;
  PROFCORE_DETAIL_TRY(parser<>().parse(in, bounds, [&](const section& part) -> result<void> {
    const auto [counts, is_new] = files.insert(part.path);
    const std::size_t before = counts.size();
    for (const line& each : part.lines) add_weighted(counts[each.number], each.count, 1);
    if (budget.spend((is_new ? part.path.size() : 0) + 3 * sizeof(line) * (counts.size() - before))) return {};
    return budget.error({});
  }));
  if (files.empty()) return fail(errc::malformed, at_line(1), {"not an lcov file: it has no SF line"});
  baseline earlier;
  for (const auto& [path, counts] : files) {
    std::vector<line>& lines = earlier.files.emplace_back(baseline_file{path}).lines;
    for (const auto& [number, count] : counts) lines.push_back({number, count});
    stable_sort_by(lines, [](const line& a, const line& b) { return a.number < b.number; });
  }
  stable_sort_by(earlier.files, [](const baseline_file& a, const baseline_file& b) { return a.path < b.path; });
  return earlier;
}

}  // namespace profcore::inline v1::coverage::detail::lcov
