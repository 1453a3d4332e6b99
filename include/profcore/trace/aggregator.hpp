// Counting the samples of traces.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/detail/trace/read/record_sinks.hpp"
#include "profcore/trace/counters.hpp"
#include "profcore/trace/fit.hpp"
#include "profcore/trace/records.hpp"

namespace profcore::inline v1::trace {

/// How an `aggregator` counts.
struct aggregate_options {
  /// A shared library's build id is the `build_id_filter` unless one is given.
  scan_options scan = {};
  counting_rule rule = counting_rule::instructions;
  /// Counts hybrid samples without their contexts.
  bool ignore_stacks = false;
  /// The binary is a Linux kernel image.
  bool is_kernel = false;
  /// Counts this process only.
  std::optional<std::int32_t> pid = {};
  context_options contexts = {};
  /// Follows `add_file`.
  progress_handler on_progress = {};
  /// If no sample has branches, the sampled addresses are counted into `counters::ips`. Otherwise that is an error.
  bool accept_branchless = false;
  /// How traces are judged under `counting_rule::instructions`.
  fit_options fit = {};
  /// Is told the mappings of the binary, once their trace has been added.
  std::function<void(const mapping&)> on_mapping = {};
};

/// What became of the samples, each counted as often as its weight says. `read` is `used` plus the five causes.
struct sample_account {
  std::uint64_t read = 0, used = 0;
  std::uint64_t without_branches = 0;  ///< Where other samples have them.
  std::uint64_t outside_binary = 0;    ///< In other programs, libraries or the kernel.
  std::uint64_t other_process = 0;     ///< Not of `aggregate_options::pid`.
  std::uint64_t without_stack = 0;     ///< In a hybrid trace.
  std::uint64_t in_prologue = 0;       ///< Or in an epilogue, where a call stack cannot be trusted.
  // Among those that were used:
  std::uint64_t without_mapping = 0;  ///< The binary was assumed to be at its link-time address.
  std::uint64_t stack_cut_short = 0;  ///< A frame follows no call, so the callers beyond it are unknown.
  std::uint64_t stack_ignored = 0;    ///< It has a call stack, but the trace's first sample had none.

  friend bool operator==(const sample_account&, const sample_account&) = default;
};

/// Such as `9 samples read: 6 used, 2 outside the binary, 1 without branches`.
PROFCORE_API std::string to_string(const sample_account& account);

namespace detail {

/// All of `aggregator` that does not depend on its symbolizer. A number's type picks the width of addresses.
class aggregation {
 public:
  PROFCORE_API aggregation(code_ref code, aggregate_options options);
  PROFCORE_API aggregation copy() const;

  PROFCORE_API result<void> take(const branch_sample<std::uint32_t>& taken);
  PROFCORE_API result<void> take(const branch_sample<std::uint64_t>& taken);
  PROFCORE_API event_sink_ref events();
  PROFCORE_API result<trace_info> add(stream_ref in, std::uint32_t width);
  PROFCORE_API result<trace_info> add(stream_ref in, std::uint64_t width);
  PROFCORE_API result<trace_info> add_file(const std::string& path, executor_ref threads, std::uint32_t width);
  PROFCORE_API result<trace_info> add_file(const std::string& path, executor_ref threads, std::uint64_t width);
  PROFCORE_API static result<trace_info> add_file_to_each(std::span<aggregation* const> sums,
                                                          const std::string& path, std::uint32_t width);
  PROFCORE_API static result<trace_info> add_file_to_each(std::span<aggregation* const> sums,
                                                          const std::string& path, std::uint64_t width);
  PROFCORE_API result<void> absorb(aggregation&& other);
  PROFCORE_API const sample_account& account() const noexcept;
  PROFCORE_API result<counters> finish(executor_ref threads);

  struct state;

 private:
  aggregation() = default;

  template <class IntPtrT>
  static result<trace_info> add_to_states(std::span<aggregation* const> sums, const std::string& path);

  owned<state> state_;
};

}  // namespace detail

/// Counts the ranges and branches of one binary. Its memory follows the code that ran, not the length of the trace,
/// and `limits::max_result_bytes` bounds it. It is also a `sample_sink`, for samples and mappings from any source.
template <symbolizer Code, address_width IntPtrT = std::uint64_t>
class aggregator {
 public:
  /// `code` must outlive the aggregator. Aggregators on different threads need a symbolizer each.
  explicit aggregator(Code& code, aggregate_options options = {})
      : sum_(detail::code_ref(&code), std::move(options)) {}
  aggregator(const aggregator& other) : sum_(other.sum_.copy()) {}
  aggregator(aggregator&&) noexcept = default;
  aggregator& operator=(aggregator other) noexcept {
    sum_ = std::move(other.sum_);
    return *this;
  }
  ~aggregator() = default;

  /// Counts one sample. It fails with the symbolizer's error, or with `errc::limit_exceeded`.
  result<void> operator()(const branch_sample<IntPtrT>& taken) { return sum_.take(taken); }
  /// Each of these says where the binary is for the samples that follow.
  void operator()(const mapping& mapped) { static_cast<void>(sum_.events()(mapped)); }
  void operator()(const process_start& started) { static_cast<void>(sum_.events()(started)); }
  void operator()(const file_identity& identity) { static_cast<void>(sum_.events()(identity)); }

  /// Adds a whole trace, with mappings of its own, or nothing of it.
  ///
  /// It fails as `reader::read` does, with `errc::wrong_binary` for a trace of another build, with `errc::empty` if
  /// no sample has branches, and with `errc::incompatible` if only some of the traces have call stacks or branches.
  template <stream Stream>
  result<trace_info> add(Stream&& in) {
    return sum_.add(in, IntPtrT{});
  }

  /// The same for a file, for `-`, or for the directory of `perf record --threads`. The threads share a plain
  /// script.
  template <executor Executor = inline_executor>
  result<trace_info> add_file(const std::string& path, Executor&& threads = {}) {
    return sum_.add_file(path, threads, IntPtrT{});
  }

  /// `add_file` for the aggregators of several binaries, in one pass and on one thread. The `scan` options and
  /// `on_progress` are those of the first, and `sums` without one is `errc::invalid_argument`. A trace that does
  /// not fit one of the binaries is added to none.
  static result<trace_info> add_file_to_each(std::span<aggregator> sums, const std::string& path) {
    std::vector<detail::aggregation*> all;
    for (aggregator& each : sums) all.push_back(&each.sum_);
    return detail::aggregation::add_file_to_each(all, path, IntPtrT{});
  }

  /// Takes over what `other` counted, for the same binary and with the same options.
  result<void> add(aggregator&& other) { return sum_.absorb(std::move(other.sum_)); }

  /// What became of the samples so far.
  const sample_account& account() const noexcept { return sum_.account(); }

  /// The counts so far. It fails with `errc::empty` and the likely cause if no sample fell in the binary, and as
  /// `fit_options` says. It warns of what makes the counts doubtful.
  result<counters> finish() { return finish(inline_executor()); }
  /// The same, with threads that share the work on contexts.
  template <executor Executor>
  result<counters> finish(Executor&& threads) {
    return sum_.finish(threads);
  }

 private:
  detail::aggregation sum_;
};

}  // namespace profcore::inline v1::trace
