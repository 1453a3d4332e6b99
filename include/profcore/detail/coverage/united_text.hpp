#pragma once

// The lines and segments of a file when every instantiation counts.
//
// Layouts that start at one place are versions of the same text, and add up. One that starts inside another, such
// as a lambda, hides the outer one's count for as long as it lasts.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/coverage/segments.hpp"

namespace profcore::inline v1::coverage::detail {

/// The layouts of one file that start at one place.
struct versions {
  std::span<const std::uint32_t> layouts;
  source_range range;
};

template <class = void>
std::vector<versions> versions_in(const model<>& all, const source_file& file) {
  std::vector<versions> found;
  for (const std::uint32_t& index : file.layouts) {
    const source_range& range = all.layouts[index].range;
    if (found.empty() || found.back().range.begin != range.begin) found.push_back({{&index, 0}, range});
    found.back().layouts = {found.back().layouts.data(), found.back().layouts.size() + 1};
    found.back().range.end = std::max(found.back().range.end, range.end);
  }
  return found;
}

template <class = void>
std::vector<line> united_lines(const model<>& all, const source_file& file) {
  // What a line inherits comes from the innermost text around its start. Regions that start on it count from any.
  struct line_counts {
    std::uint64_t whole = 0, entries = 0;
    bool is_mapped = false, has_entry = false;
  };
  const std::vector<versions> texts = versions_in(all, file);
  std::uint32_t last_line = 0;
  for (const versions& text : texts) last_line = std::max(last_line, text.range.end.line);
  std::vector<line_counts> counts(last_line + 1), sums;
  std::vector<segment> segments;
  segment_sweep<> sweep;
  for (const versions& text : texts) {
    const std::uint32_t first = text.range.begin.line;
    sums.assign(text.range.end.line - first + 1, {});
    for (const std::uint32_t index : text.layouts) {
      sweep.run(all.layouts[index].slots, segments);
      line_walker(segments).for_each_mapped([&](const line_segments& here) {
        if (here.number - first >= sums.size()) return;
        line_counts& sum = sums[here.number - first];
        const line_segments alone{here.number, nullptr, here.own};
        sum = {saturating_add(sum.whole, here.count()), saturating_add(sum.entries, alone.count()), true,
               sum.has_entry || alone.is_mapped()};
      });
    }
    for (std::size_t i = 0; i < sums.size(); ++i) {
      line_counts& total = counts[first + i];
      total.entries = std::max(total.entries, sums[i].entries);
      total.has_entry = total.has_entry || sums[i].has_entry;
      if (i == 0) continue;
      total.whole = sums[i].whole;
      total.is_mapped = sums[i].is_mapped;
    }
  }
  std::vector<line> lines;
  for (std::uint32_t number = 1; number <= last_line; ++number) {
    const line_counts& total = counts[number];
    if ((total.is_mapped || total.has_entry) && !file.excluded.contains(number))
      lines.push_back({number, std::max(total.whole, total.entries)});
  }
  return lines;
}

/// Every range of any version. Its count is the sum of what each version has there: that of its own slot with the
/// range, or else of its innermost slot around it. It is skipped only if no version has a count there.
template <class = void>
std::vector<slot> united_slots(const model<>& all, const versions& text) {
  std::vector<slot> slots;
  for (const std::uint32_t index : text.layouts)
    slots.insert(slots.end(), all.layouts[index].slots.begin(), all.layouts[index].slots.end());
  if (text.layouts.size() == 1) return slots;
  combine_slots(slots);
  for (slot& each : slots) each.count = 0;
  std::vector<const slot*> open;
  for (const std::uint32_t index : text.layouts) {
    const std::span<const slot> own = all.layouts[index].slots;
    auto next = own.begin();
    open.clear();
    for (slot& each : slots) {
      while (!open.empty() && open.back()->range.end < each.range.end) open.pop_back();
      if (next != own.end() && next->range == each.range) open.push_back(&*next++);
      if (open.empty() || open.back()->kind == region_kind::skipped) continue;
      each.count = saturating_add(each.count, open.back()->count);
      if (each.kind == region_kind::skipped)
        each.kind = open.back()->kind == region_kind::gap ? region_kind::gap : region_kind::code;
    }
  }
  return slots;
}

}  // namespace profcore::inline v1::coverage::detail
