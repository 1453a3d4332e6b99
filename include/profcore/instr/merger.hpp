#pragma once

// Summing profiles.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/instr/declarations.hpp"
#include "profcore/detail/instr/heap/heap_sum.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/counter_policy.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/profile.hpp"
#include "profcore/instr/write.hpp"
#include "profcore/io/merge.hpp"

namespace profcore::inline v1::instr {

/// How to sum instrumentation profiles.
struct merge_options : basic_merge_options {
  /// For correlated raw profiles, as in `read_options`.
  std::span<const executable> executables = {};
  /// Gives each function its new name. Functions that get the same one are merged, and call targets follow.
  std::function<std::string(std::string_view)> rename = {};
  /// How many temporal traces are kept, as a random sample.
  std::uint64_t max_traces = 100;
  /// How many functions of each trace are kept.
  std::uint64_t max_trace_length = 10000;
  /// As in `read_options`.
  executable_finder find_executable = {};
  /// For raw heap profiles, as in `read_options`.
  std::span<const profiled_binary> profiled_binaries = {};
  /// Of the result's heap section: 2 to 4. With 0, it is the one that the compiler which made the inputs accepts.
  std::uint32_t heap_version = 0;
  /// Keeps all of `heap_figures` there, and not only the four that the compiler uses.
  bool all_heap_figures = false;
};

namespace detail {
PROFCORE_API result<profile> merge_inputs(std::span<const merge_input> inputs, const merge_options& options,
                                          executor_ref threads);
PROFCORE_API result<void> merge_inputs_to(std::span<const merge_input> inputs, const std::string& path,
                                          const merge_options& options, const write_options& writing,
                                          executor_ref threads);
}  // namespace detail

/// Sums profiles, and models `profile_merger`. The result depends on the set of inputs and not on their order, and
/// an input that fails adds nothing. Every `add` fails with `errc::incompatible` for a kind that cannot be summed
/// with the earlier ones, and with `errc::invalid_argument` for a weight of 0. If part of an input cannot be kept,
/// such as counts that its executable does not describe, that is `errc::data_loss` unless `allow_loss` is set.
class merger {
 public:
  using profile_type = profile;

  PROFCORE_API explicit merger(merge_options options = {});

  /// Adds a raw, indexed, text or heap profile, with its counts multiplied by `weight`. It has the errors of `read`
  /// and `read_heap`.
  template <stream Stream>
  result<input_info> add(Stream&& from, std::uint64_t weight = 1) {
    inline_executor reader;
    return add_stream(from, weight, reader);
  }

  /// `add` for raw profiles with these widths, which compiles no other reader. Other input is `errc::unsupported`.
  /// The compiled mode has the two stock counter policies.
  template <address_width IntPtrT, counter_policy Counter, stream Stream>
  result<input_info> add_raw(Stream&& from, std::uint64_t weight = 1) {
    return add_raw_stream<IntPtrT, Counter>(from, weight);
  }

  /// Adds a copy of the records and metadata of `list`.
  PROFCORE_API result<void> add(const record_list& list, std::uint64_t weight = 1);

  /// Adds a copy of a record of the caller's own making. Without a name or a counter it is `invalid_argument`.
  PROFCORE_API result<void> add(record view, profile_kind kind, std::uint64_t weight = 1);

  /// Adds a heap profile. It is `invalid_argument` if it has an index out of place, or a figure or a name that a
  /// file cannot hold.
  PROFCORE_API result<void> add(heap_profile heap, std::uint64_t weight = 1);

  /// Adds all that `other` was given, and leaves it empty.
  PROFCORE_API result<void> add(merger&& other);

  /// Settles conflicts, warns of them, and gives the sum. The merger is empty afterwards. It is
  /// `invalid_argument` if `merge_options::rename` gives an empty name, or `heap_version` is none.
  PROFCORE_API result<profile> finish();

  /// What `finish` would give now. The merger keeps its sum.
  PROFCORE_API result<profile> snapshot();

  /// What the last `finish` or `snapshot` had to settle, in order of name.
  const std::vector<conflict>& conflicts() const noexcept { return conflicts_; }

 private:
  friend detail::merge_worker<>;

  PROFCORE_API result<detail::settled_sums> settle(detail::merge_state<>& spent, detail::executor_ref threads);
  PROFCORE_API result<input_info> add_stream(detail::stream_ref from, std::uint64_t weight,
                                             detail::executor_ref readers);
  template <address_width IntPtrT, counter_policy Counter>
  result<input_info> add_raw_stream(detail::stream_ref from, std::uint64_t weight);

  detail::owned<detail::merge_state<>> state_;
  detail::heap_sum heap_;
  std::vector<conflict> conflicts_;
};

/// Merges files, on as many threads as the executor has. `options.fail_on` says which bad inputs fail the merge,
/// with their own error, and `options.report` receives the fate of each.
template <executor Executor = inline_executor>
result<profile> merge(std::span<const merge_input> inputs, const merge_options& options = {},
                      Executor&& threads = {}) {
  return detail::merge_inputs(inputs, options, threads);
}

/// `merge` and then `save`, with the same bytes and errors. It builds no `profile`, so it takes half the time and
/// memory for a large program, and it writes on all threads too.
template <executor Executor = inline_executor>
result<void> merge_and_save(std::span<const merge_input> inputs, const std::string& path,
                            const merge_options& options = {}, const write_options& writing = {},
                            Executor&& threads = {}) {
  return detail::merge_inputs_to(inputs, path, options, writing, threads);
}

}  // namespace profcore::inline v1::instr
