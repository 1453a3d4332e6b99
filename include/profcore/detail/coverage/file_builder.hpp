#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "profcore/detail/coverage/segments.hpp"
#include "profcore/detail/coverage/united_records.hpp"
#include "profcore/detail/coverage/united_text.hpp"

namespace profcore::inline v1::coverage::detail {

/// The figures of one instantiation, as LLVM counts them.
template <class = void>
summary summarize(const model<>& all, const instance& one, view_sweep<>& sweep) {
  const counted_shape code = all.counted(one);
  const shape& form = *code.shape;
  summary figures;
  figures.functions.count(one.count != 0);
  figures.instantiations = figures.functions;
  for (const mapped_region& region : form.regions) {
    if (region.is_excluded) continue;
    if (region.kind == region_kind::code) figures.regions.count(code.counts[region.count_at] != 0);
    if (region.is_branch() && form.views[region.view].is_under_main)
      figures.branches += figure_of(branch_of({}, code, region));
  }
  for (const decision_graph& graph : form.decisions) {
    const mapped_region& own = form.regions[graph.region];
    if (!own.is_excluded && (own.view == form.main_view || all.is_united()))
      figures.mcdc += figure_of(evaluate_decision(all, code, graph));
  }
  line_walker(sweep.segments_of(code, form.main_view)).for_each_mapped([&](const line_segments& here) {
    figures.lines.count(here.count() != 0);
  });
  return figures;
}

/// Each figure of a function is the largest of its instantiations'.
template <class = void>
summary llvm_summary(const model<>& all, const source_file& source) {
  view_sweep<> sweep(all);
  summary total;
  for (const group& one : source.groups) {
    summary best;
    const instance* previous = nullptr;
    for (const std::uint32_t index : one.instances) {
      const instance& each = all.instances[index];
      best.instantiations.count(each.count != 0);
      // The figures depend only on which counts are zero, and for most neighbours those are the same.
      const count_span counts = all.counted(each).counts;
      if (previous != nullptr && previous->shape == each.shape && each.bitmap == previous->bitmap &&
          std::equal(counts.begin(), counts.end(), all.counted(*previous).counts.begin(),
                     [](std::uint64_t now, std::uint64_t before) { return now == 0 || before != 0; }))
        continue;
      previous = &each;
      const summary next = summarize(all, each, sweep);
      for (figure summary::* const which :
           {&summary::lines, &summary::functions, &summary::regions, &summary::branches, &summary::mcdc})
        best.*which = {std::max((best.*which).total, (next.*which).total),
                       std::max((best.*which).covered, (next.*which).covered)};
    }
    if (source.excluded.contains(one.range.begin.line)) best.functions = best.instantiations = {};
    total += best;
  }
  return total;
}

template <class = void>
summary count_records(const file& whole) {
  summary total;
  for (const line& each : whole.lines) total.lines.count(each.count != 0);
  for (const region& each : whole.regions) total.regions.count(each.count != 0);
  for (const branch& each : whole.branches) total.branches += figure_of(each);
  for (const decision& each : whole.decisions) total.mcdc += figure_of(each);
  for (const function& each : whole.functions) {
    total.functions.count(each.count != 0);
    for (const instantiation& made : each.instantiations) total.instantiations.count(made.count != 0);
  }
  return total;
}

template <class = void>
std::vector<segment> file_segments(const model<>& all, const source_file& source) {
  std::vector<slot> slots;
  const auto append = [&](std::span<const slot> more) { slots.insert(slots.end(), more.begin(), more.end()); };
  if (all.is_united()) {
    for (const versions& text : versions_in(all, source)) append(united_slots(all, text));
  } else {
    for (const std::uint32_t index : source.layouts) append(all.layouts[index].slots);
  }
  combine_slots(slots);
  std::vector<segment> segments;
  segment_sweep<>().run(slots, segments);
  hide_lines(segments, source.excluded);
  return segments;
}

/// What a writer needs of a file. It may get more.
struct file_parts {
  bool summary = false, lines = false, segments = false, records = false;
  bool ignores_patch = false, ignores_regions = false;
};

template <class = void>
void limit_to_patch(const model<>& all, const source_file& source, file& out) {
  const auto is_old = [&](const auto& record) { return !source.added.contains(record.line); };
  std::erase_if(out.lines, [&](const line& each) { return !source.added.contains(each.number); });
  std::erase_if(out.functions, [&](const function& each) { return !all.shows_function(source, each.range); });
  std::erase_if(out.regions, is_old);
  std::erase_if(out.branches, is_old);
  std::erase_if(out.decisions, is_old);
  hide_lines(out.segments, all_lines_but(source.added));
  out.patched = source.added.ranges;
}

template <class = void>
file build_file(const model<>& all, std::uint32_t index, file_parts wanted) {
  const source_file& source = all.files[index];
  const bool is_patched = all.has_patch && !wanted.ignores_patch;
  // LLVM has no figures for a patch.
  const bool counts_records = wanted.summary && (all.is_united() || is_patched);
  wanted.lines = wanted.lines || counts_records;
  file out{source.path};
  if (wanted.segments || (wanted.lines && !all.is_united())) out.segments = file_segments(all, source);
  if (wanted.lines && all.is_united()) {
    out.lines = united_lines(all, source);
  } else if (wanted.lines) {
    line_walker(out.segments).for_each_mapped([&](const line_segments& here) {
      if (here.number != 0) out.lines.push_back({here.number, here.count()});
    });
  }
  if (wanted.records || counts_records) {
    record_uniter<> uniter(all, out, !wanted.ignores_regions);
    for (const group& one : source.groups) uniter.add(source, one);
    uniter.finish();
  }
  if (is_patched) limit_to_patch(all, source, out);
  if (wanted.summary) out.summary = counts_records ? count_records(out) : llvm_summary(all, source);
  return out;
}

/// Calls `work(i)` for each reported file, on any thread, and `then(first, end)` after each run of them, in order.
/// A run is short, so that little has to wait in memory.
template <class = void>
result<void> for_reported_files(const model<>& all, executor_ref threads, function_ref<void(std::size_t)> work,
                                function_ref<result<void>(std::size_t, std::size_t)> then) {
  const std::size_t most_instances = 10000 * (threads.concurrency() - 1);
  for (std::size_t first = 0, end = 0; first < all.reported.size(); first = end) {
    for (std::size_t instances = 0; end < all.reported.size() && instances <= most_instances; ++end)
      instances += all.files[all.reported[end]].instances.size();
    std::atomic<std::size_t> next = first;
    threads.run(std::min(threads.concurrency(), end - first), [&](std::size_t) {
      for (std::size_t i = next++; i < end; i = next++) work(i);
    });
    PROFCORE_DETAIL_TRY(then(first, end));
  }
  return {};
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
