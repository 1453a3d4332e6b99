#pragma once

#include "profcore/detail/instr/merge_state.hpp"
#include "profcore/detail/instr/raw_batches.hpp"
#include "profcore/instr/merger.hpp"

namespace profcore::inline v1::instr {

PROFCORE_DEFINITION merger::merger(merge_options options)
    : state_(detail::make_owned<detail::merge_state<>>(std::move(options))) {}

PROFCORE_DEFINITION result<input_info> merger::add_stream(detail::stream_ref from, std::uint64_t weight) {
  return state_->add(std::move(from), weight);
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
  return state_->add(list, weight);
}

PROFCORE_DEFINITION result<void> merger::add(record view, profile_kind kind, std::uint64_t weight) {
  return state_->add(view, kind, weight);
}

PROFCORE_DEFINITION result<void> merger::add(merger&& other) {
  PROFCORE_DETAIL_TRY(state_->absorb(*other.state_));
  other = merger(other.state_->options());
  return {};
}

PROFCORE_DEFINITION result<profile> merger::finish() {
  const merger spent = std::exchange(*this, merger(state_->options()));
  metadata facts = spent.state_->gather();
  if (state_->options().rename) PROFCORE_DETAIL_TRY(spent.state_->rename_functions(facts));
  return spent.state_->settle(std::move(facts), conflicts_);
}

PROFCORE_DEFINITION result<profile> merger::snapshot() {
  detail::owned<detail::merge_state<>> kept = detail::make_owned<detail::merge_state<>>(state_->copy());
  result<profile> sum = finish();
  state_ = std::move(kept);
  return sum;
}

namespace detail {

PROFCORE_DEFINITION result<profile> merge_inputs(std::span<const merge_input> inputs, const merge_options& options,
                                                 executor_ref threads) {
  return merge_files<merger>(inputs, options, threads, batch_by_binary(inputs, threads));
}

}  // namespace detail
}  // namespace profcore::inline v1::instr
