#pragma once

// The segments, lines and figures of one instantiation, or of one use of a macro.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/coverage/combine/figures.hpp"
#include "profcore/detail/coverage/combine/lines.hpp"
#include "profcore/detail/coverage/combine/segments.hpp"
#include "profcore/detail/coverage/combine/test_vectors.hpp"
#include "profcore/detail/coverage/select/exclusions.hpp"

namespace profcore::inline v1::coverage::detail {

/// It reuses its memory, so what it hands out is valid until the next call.
template <class = void>
class view_counter {
 public:
  view_counter(const project<>& all, source_cache<>& sources) noexcept : all_(all), sources_(sources) {}

  /// Sets `segments` and `lines`.
  void count(const counted_shape& code, std::uint32_t view) {
    const mapped_view& chosen = code.shape->views[view];
    const line_set& excluded = all_.files[chosen.file].excluded;
    make_slots(code, chosen, rule_within_view(all_.combine), slots_);
    if (!all_.follows_llvm()) widen_macro_uses(std::span(slots_), sources_[chosen.file]);
    sweep_.run(slots_, segments);
    hide_lines(segments, excluded);
    if (all_.follows_llvm()) return llvm_lines(segments, lines);
    lines.clear();
    walker_.for_each_line<line_visitor>(slots_, sources_[chosen.file], [&](const line_slots& here) {
      if (here.is_mapped && !excluded.contains(here.number)) lines.push_back({here.number, here.count()});
    });
  }

  /// The figures of one instantiation.
  summary summarize(const counted_shape& code, std::uint64_t calls) {
    const shape& form = *code.shape;
    summary figures;
    figures.functions.count(calls != 0);
    figures.instantiations = figures.functions;
    for (const mapped_region& region : form.regions) {
      if (region.is_excluded) continue;
      if (region.kind == region_kind::code) figures.regions.count(code.counts[region.count_at] != 0);
      if (!region.is_branch() || !form.views[region.view].is_under_main) continue;
      if (!region.is_folded) figures.branches.count(code.counts[region.count_at] != 0);
      if (!region.is_false_folded) figures.branches.count(code.counts[region.count_at + 1] != 0);
    }
    for (const decision_graph& graph : form.decisions) {
      const mapped_region& own = form.regions[graph.region];
      if (!own.is_excluded && (own.view == form.main_view || !all_.follows_llvm()))
        figures.mcdc += figure_of(evaluate_decision(all_, code, graph));
    }
    count(code, form.main_view);
    figures.lines = figure_of(lines);
    return figures;
  }

  std::vector<segment> segments;
  std::vector<line> lines;

 private:
  const project<>& all_;
  source_cache<>& sources_;
  segment_sweep<> sweep_;
  slot_walker<> walker_;
  std::vector<slot> slots_;
};

/// As LLVM has it, each figure of a function is the largest of its instantiations'.
template <class = void>
summary llvm_summary(const project<>& all, const compiled_code& code) {
  source_cache<> unread(all);
  view_counter<> counter(all, unread);
  summary total;
  for (const group& one : code.groups) {
    summary best;
    const instance* previous = nullptr;
    for (const std::uint32_t index : one.instances) {
      const instance& each = code.instances[index];
      best.instantiations.count(each.count != 0);
      // The figures depend only on which counts are zero, and for most neighbours those are the same.
      if (previous != nullptr && previous->body == each.body && each.bitmap.empty() &&
          std::equal(each.counts.begin(), each.counts.end(), previous->counts.begin(),
                     [](std::uint64_t now, std::uint64_t before) { return now == 0 || before != 0; }))
        continue;
      previous = &each;
      const summary next = counter.summarize(code.counted(each), each.count);
      for (figure summary::* const which :
           {&summary::lines, &summary::functions, &summary::regions, &summary::branches, &summary::mcdc})
        best.*which = {std::max((best.*which).total, (next.*which).total),
                       std::max((best.*which).covered, (next.*which).covered)};
    }
    if (all.files[code.file].excluded.contains(one.range.begin.line)) best.functions = best.instantiations = {};
    total += best;
  }
  return total;
}

}  // namespace profcore::inline v1::coverage::detail
