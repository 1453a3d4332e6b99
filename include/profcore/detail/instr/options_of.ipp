#pragma once

#include <algorithm>

#include "profcore/instr/heap.hpp"
#include "profcore/instr/options_of.hpp"
#include "profcore/instr/survey.hpp"

namespace profcore::inline v1::instr {

PROFCORE_DEFINITION result<stored_options> options_of(const std::string& path, const basic_merge_options& base) {
  const result<profile_survey> found = survey_function(path, {}, false, {.limits = base.limits});
  if (!found) return found.error();
  const metadata& facts = found->kept.metadata();
  stored_options kept{{base}, {.keep_vtable_names = !facts.vtable_names.empty(), .on_warning = base.on_warning}};
  kept.writing.refuses_loss = !base.allow_loss;
  if (facts.format == file_format::instr_text) kept.writing.format = facts.format;
  if (facts.format == file_format::instr_indexed) kept.writing.least_indexed_version = facts.version;
  kept.merging.max_traces = std::max<std::uint64_t>(kept.merging.max_traces, facts.traces.size());
  for (const temporal_trace& each : facts.traces)
    kept.merging.max_trace_length = std::max<std::uint64_t>(kept.merging.max_trace_length, each.functions.size());
  if (!facts.kind.memprof) return kept;
  const result<heap_profile> heap = load_heap(path, {.limits = base.limits});
  if (!heap) return heap.error().code() == errc::empty ? result<stored_options>(kept) : heap.error();
  kept.merging.heap_version = heap->version;
  kept.merging.all_heap_figures = heap->has_all_figures;
  return kept;
}

}  // namespace profcore::inline v1::instr
