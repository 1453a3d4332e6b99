#pragma once

// Taking from a file what markers, the end of its text and a patch leave out.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/coverage/project.hpp"

namespace profcore::inline v1::coverage::detail {

/// Marks the regions on excluded lines, and all that a macro on such a line expands to.
template <class = void>
void mark_exclusions(const project<>& all, shape& form) {
  for (const std::uint32_t index : form.view_order) {
    mapped_view& view = form.views[index];
    const source_file& file = all.files[view.file];
    const mapped_region* const site = view.site == no_index ? nullptr : &form.regions[view.site];
    if (site != nullptr) {
      const mapped_view& outer = form.views[site->view];
      view.is_excluded = site->is_excluded;
      view.has_excluded_branches =
          outer.has_excluded_branches || all.files[outer.file].excluded_branches.contains(site->range.begin.line);
    }
    if (!view.is_excluded && !view.has_excluded_branches && file.excluded.empty() && file.excluded_branches.empty())
      continue;
    for (std::uint32_t i = view.first_region; i < view.end_region; ++i) {
      mapped_region& region = form.regions[i];
      const std::uint32_t line = region.range.begin.line;
      region.is_excluded =
          view.is_excluded || file.excluded.contains(line) ||
          (!region.has_text() && (view.has_excluded_branches || file.excluded_branches.contains(line)));
    }
  }
}

/// Shapes may be shared with other files, so those with an excluded line are copied.
template <class = void>
void exclude_code(const project<>& all, compiled_code& code) {
  const auto has_markers = [&](const mapped_view& view) {
    return !all.files[view.file].excluded.empty() || !all.files[view.file].excluded_branches.empty();
  };
  for (body& each : code.bodies) {
    if (std::ranges::none_of(each.shape->views, has_markers)) continue;
    shape* const marked = code.store.arrays.copy_one(code.store.copy(*each.shape));
    mark_exclusions(all, *marked);
    each.shape = marked;
  }
}

/// Takes the counts from `hidden` lines, as if the preprocessor had skipped them.
template <class = void>
void hide_lines(std::vector<segment>& segments, const line_set& hidden) {
  if (segments.empty() || !hidden.meets({segments.front().start.line, segments.back().start.line})) return;
  std::vector<segment> kept;
  std::size_t next = 0;
  for (const line_range& lines : hidden.ranges) {
    while (next < segments.size() && segments[next].start.line < lines.first) kept.push_back(segments[next++]);
    if (!kept.empty() && kept.back().has_count) kept.push_back({{lines.first, 1}, 0, false, true, false});
    while (next < segments.size() && segments[next].start.line <= lines.last) ++next;
    if (next == 0 || next == segments.size() || !segments[next - 1].has_count) continue;
    kept.push_back({{lines.last, end_of_line}, segments[next - 1].count, true, false, segments[next - 1].is_gap});
  }
  kept.insert(kept.end(), segments.begin() + static_cast<std::ptrdiff_t>(next), segments.end());
  segments = std::move(kept);
}

/// Drops all records but the functions from those lines.
template <class = void>
void drop_lines(file& whole, const line_set& dropped) {
  if (dropped.empty()) return;
  const auto is_dropped = [&](const auto& record) { return dropped.contains(record.line); };
  std::erase_if(whole.lines, [&](const line& each) { return dropped.contains(each.number); });
  std::erase_if(whole.regions, is_dropped);
  std::erase_if(whole.branches, is_dropped);
  std::erase_if(whole.decisions, is_dropped);
  hide_lines(whole.segments, dropped);
}

template <class = void>
void exclude_records(const source_file& source, file& whole) {
  drop_lines(whole, source.excluded);
  const auto has_no_branches = [&](const auto& record) { return source.excluded_branches.contains(record.line); };
  std::erase_if(whole.branches, has_no_branches);
  std::erase_if(whole.decisions, has_no_branches);
  std::erase_if(whole.functions,
                [&](const function& each) { return source.excluded.contains(each.range.begin.line); });
}

template <class = void>
void limit_to_text(const source_file& source, file& whole) {
  const std::uint32_t last = source.last_line;
  if (last == largest_line) return;
  drop_lines(whole, {{{last + 1, largest_line}}});
  std::erase_if(whole.segments, [&](const segment& each) { return each.start.line > last; });
  if (!whole.segments.empty() && whole.segments.back().has_count) whole.segments.push_back({{last, end_of_line}});
  std::erase_if(whole.functions, [&](const function& each) { return each.range.begin.line > last; });
  for (function& each : whole.functions) each.range.end = std::min(each.range.end, {last, end_of_line});
}

template <class = void>
void limit_to_patch(const project<>& all, const source_file& source, file& whole) {
  drop_lines(whole, all_lines_but(source.added));
  std::erase_if(whole.functions, [&](const function& each) { return !all.shows_function(source, each.range); });
  whole.patched = source.added.ranges;
}

}  // namespace profcore::inline v1::coverage::detail
