#pragma once

#include "profcore/detail/instr/merge/merge_state.hpp"

namespace profcore::inline v1::instr::detail {

/// A merge of one input, which carries a heap section along undecoded.
template <class = void>
result<settled_sums> read_sums(stream_ref in, const read_options& options, executor_ref threads) {
  const std::string file = in.name();
  merge_options merging;
  merging.limits = options.limits;
  merging.on_warning = [&](const diagnostic& warning) { warn(options.on_warning, warning.in_file(file)); };
  merging.allow_loss = true;
  merging.executables = options.executables;
  merging.find_executable = options.find_executable;
  merging.max_traces = merging.max_trace_length = max_u64;
  merge_state<> sum(std::move(merging));
  stored_heap heap;
  const auto keep_heap = [&](input&, file_format format, stored_heap& section,
                             const read_options&) -> result<void> {
    if (is_heap_format(format)) return refuse_heap_profile();
    heap = std::move(section);
    return {};
  };
  PROFCORE_DETAIL_TRY(sum.add(std::move(in), 1, keep_heap, threads));
  std::vector<conflict> conflicts;
  return sum.settle(sum.gather(threads), std::move(heap), conflicts, threads);
}

}  // namespace profcore::inline v1::instr::detail
