#pragma once

#include <optional>

#include "profcore/detail/instr/merge/merge_state.hpp"
#include "profcore/detail/instr/merge/raw_batches.hpp"
#include "profcore/detail/instr/write/profile_writer.hpp"
#include "profcore/instr/heap.hpp"
#include "profcore/instr/merger.hpp"
#include "profcore/io/file_sink.hpp"

namespace profcore::inline v1::instr {

PROFCORE_DEFINITION merger::merger(merge_options options)
    : state_(detail::make_owned<detail::merge_state<>>(std::move(options))) {}

PROFCORE_DEFINITION result<input_info> merger::add_stream(detail::stream_ref from, std::uint64_t weight,
                                                          detail::executor_ref readers) {
  std::optional<detail::parsed_heap> held;
  result<input_info> info = state_->add(
      std::move(from), weight,
      [&](detail::input& in, file_format format, const detail::stored_heap& section,
          const read_options& options) -> result<void> {
        result<detail::parsed_heap> parsed = detail::parse_heap(in, format, section, options);
        if (!parsed) return std::move(parsed).error();
        held = std::move(*parsed);
        return {};
      },
      readers);
  if (!info || !held) return info;
  if (detail::is_heap_format(info->format))
    *info = {info->format, held->heap.version, "memprof", held->heap.functions.size()};
  heap_.add(std::move(*held), weight);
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
  if (list.kind().memprof) heap_.add({std::move(*heap)}, weight);
  return {};
}

PROFCORE_DEFINITION result<void> merger::add(heap_profile heap, std::uint64_t weight) {
  PROFCORE_DETAIL_TRY(detail::check_weight(weight));
  PROFCORE_DETAIL_TRY(detail::check_heap(heap));
  heap_.add({std::move(heap)}, weight);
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

PROFCORE_DEFINITION result<detail::settled_sums> merger::settle(detail::merge_state<>& spent,
                                                                detail::executor_ref threads) {
  const merge_options& options = spent.options();
  conflicts_.clear();
  metadata facts = spent.gather(threads);
  if (options.rename) PROFCORE_DETAIL_TRY(spent.rename_functions(facts));
  detail::stored_heap heap;
  PROFCORE_DETAIL_TRY(heap_.encode(options.heap_version, options.all_heap_figures, options.on_warning, heap));
  return spent.settle(std::move(facts), std::move(heap), conflicts_, threads);
}

PROFCORE_DEFINITION result<profile> merger::finish() {
  result<detail::settled_sums> sums = settle(*state_, detail::one_thread);
  state_ = detail::make_owned<detail::merge_state<>>(state_->options());
  heap_ = {};
  if (!sums) return std::move(sums).error();
  return detail::to_profile(std::move(*sums), detail::one_thread);
}

PROFCORE_DEFINITION result<profile> merger::snapshot() {
  detail::merge_state<> twin = state_->copy();
  result<detail::settled_sums> sums = settle(twin, detail::one_thread);
  if (!sums) return std::move(sums).error();
  return detail::to_profile(std::move(*sums), detail::one_thread);
}

namespace detail {

/// The merger of one thread of `merge_files`, which can use the others for one input and for the end.
template <class>
class merge_worker {
 public:
  struct options : merge_options {
    executor_ref readers, finishers;
  };

  static result<settled_sums> merge(std::span<const merge_input> inputs, const merge_options& merging,
                                    executor_ref threads) {
    const executor_ref alone(one_thread);
    if (are_few_and_indexed(inputs, threads.concurrency()))
      return merge_files<merge_worker>(inputs, options{merging, threads, threads}, alone);
    raw_plan plan = batch_by_binary(inputs, threads);
    fewer_threads adders{threads, plan.most_threads};
    return merge_files<merge_worker>(inputs, options{merging, alone, threads}, adders, std::move(plan.batches));
  }

  explicit merge_worker(const options& given) : sum_(given), readers_(given.readers), finishers_(given.finishers) {}

  result<input_info> add(file_stream& from, std::uint64_t weight) {
    return sum_.add_stream(from, weight, readers_);
  }

  result<void> add(merge_worker&& other) {
    PROFCORE_DETAIL_TRY(sum_.state_->join(*other.sum_.state_));
    sum_.heap_.absorb(other.sum_.heap_);
    return {};
  }

  result<settled_sums> finish() { return sum_.settle(*sum_.state_, finishers_); }
  const std::vector<conflict>& conflicts() const noexcept { return sum_.conflicts(); }

 private:
  struct fewer_threads {
    executor_ref all;
    std::size_t most;

    std::size_t concurrency() const noexcept { return std::min(all.concurrency(), most); }
    void run(std::size_t jobs, const executor_ref::job& each) const { all.run(jobs, each); }
  };

  merger sum_;
  executor_ref readers_, finishers_;
};

PROFCORE_DEFINITION result<profile> merge_inputs(std::span<const merge_input> inputs, const merge_options& options,
                                                 executor_ref threads) {
  result<settled_sums> sums = merge_worker<>::merge(inputs, options, threads);
  if (!sums) return std::move(sums).error();
  return to_profile(std::move(*sums), threads);
}

PROFCORE_DEFINITION result<void> merge_inputs_to(std::span<const merge_input> inputs, const std::string& path,
                                                 const merge_options& options, const write_options& writing,
                                                 executor_ref threads) {
  result<settled_sums> merged = merge_worker<>::merge(inputs, options, threads);
  if (!merged) return std::move(merged).error();
  const bool is_sorted = writing.format == file_format::instr_text;
  if (is_sorted) sort_by_name(merged->sums, lanes(threads, merged->sums.size()));
  const written_content content{record_source(merged->sums), is_sorted, merged->facts, merged->origin,
                                &merged->heap};
  return save_with(
      path, [&](file_sink& out) { return profile_writer<>(content, writing, threads).write(out); },
      writing.on_warning);
}

}  // namespace detail
}  // namespace profcore::inline v1::instr
