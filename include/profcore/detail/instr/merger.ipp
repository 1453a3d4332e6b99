#pragma once

#include <optional>

#include "profcore/detail/instr/merge_state.hpp"
#include "profcore/detail/instr/raw_batches.hpp"
#include "profcore/instr/heap.hpp"
#include "profcore/instr/merger.hpp"

namespace profcore::inline v1::instr {

PROFCORE_DEFINITION merger::merger(merge_options options)
    : state_(detail::make_owned<detail::merge_state<>>(std::move(options))) {}

PROFCORE_DEFINITION result<input_info> merger::add_stream(detail::stream_ref from, std::uint64_t weight) {
  std::optional<heap_profile> heap;
  result<input_info> info =
      state_->add(std::move(from), weight,
                  [&](detail::input& in, file_format format, const detail::stored_heap& section,
                      const read_options& options) -> result<void> {
                    result<heap_profile> parsed = detail::parse_heap(in, format, section, options);
                    if (!parsed) return std::move(parsed).error();
                    heap = std::move(*parsed);
                    return {};
                  });
  if (!info || !heap) return info;
  if (detail::is_heap_format(info->format))
    *info = {info->format, heap->version, "memprof", heap->functions.size()};
  heap_.add(std::move(*heap), weight);
  return info;
}

template <address_width IntPtrT, counter_policy Counter>
result<input_info> merger::add_raw_stream(detail::stream_ref from, std::uint64_t weight) {
  return state_->add_with_widths<IntPtrT, Counter>(std::move(from), weight);
}

#if defined(PROFCORE_COMPILED)
template result<input_info> merger::add_raw_stream<std::uint32_t, counter64>(detail::stream_ref, std::uint64_t);
template result<input_info> merger::add_raw_stream<std::uint64_t, counter64>(detail::stream_ref, std::uint64_t);
template result<input_info> merger::add_raw_stream<std::uint32_t, byte_coverage>(detail::stream_ref, std::uint64_t);
template result<input_info> merger::add_raw_stream<std::uint64_t, byte_coverage>(detail::stream_ref, std::uint64_t);
#endif

PROFCORE_DEFINITION result<void> merger::add(const record_list& list, std::uint64_t weight) {
  result<heap_profile> heap = heap_of(list, state_->options().limits);
  if (!heap) return std::move(heap).error();
  PROFCORE_DETAIL_TRY(state_->add(list, weight));
  if (list.kind().memprof) heap_.add(std::move(*heap), weight);
  return {};
}

PROFCORE_DEFINITION result<void> merger::add(heap_profile heap, std::uint64_t weight) {
  PROFCORE_DETAIL_TRY(detail::check_weight(weight));
  PROFCORE_DETAIL_TRY(detail::check_heap(heap));
  heap_.add(std::move(heap), weight);
  return {};
}

PROFCORE_DEFINITION result<void> merger::add(record view, profile_kind kind, std::uint64_t weight) {
  return state_->add(view, kind, weight);
}

PROFCORE_DEFINITION result<void> merger::add(merger&& other) {
  PROFCORE_DETAIL_TRY(state_->absorb(*other.state_));
  heap_.absorb(other.heap_);
  other = merger(other.state_->options());
  return {};
}

PROFCORE_DEFINITION result<profile> merger::settle(detail::merge_state<>& spent) {
  const merge_options& options = spent.options();
  conflicts_.clear();
  metadata facts = spent.gather();
  if (options.rename) PROFCORE_DETAIL_TRY(spent.rename_functions(facts));
  detail::stored_heap heap;
  PROFCORE_DETAIL_TRY(heap_.encode(options.heap_version, options.all_heap_figures, options.on_warning, heap));
  return spent.settle(std::move(facts), std::move(heap), conflicts_);
}

PROFCORE_DEFINITION result<profile> merger::finish() {
  result<profile> sum = settle(*state_);
  state_ = detail::make_owned<detail::merge_state<>>(state_->options());
  heap_ = {};
  return sum;
}

PROFCORE_DEFINITION result<profile> merger::snapshot() {
  detail::merge_state<> twin = state_->copy();
  return settle(twin);
}

namespace detail {

PROFCORE_DEFINITION result<profile> merge_inputs(std::span<const merge_input> inputs, const merge_options& options,
                                                 executor_ref threads) {
  return merge_files<merger>(inputs, options, threads, batch_by_binary(inputs, threads));
}

}  // namespace detail
}  // namespace profcore::inline v1::instr
