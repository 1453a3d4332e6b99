#pragma once

// How alike two profiles are.

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/profile.hpp"
#include "profcore/io/executor.hpp"

namespace profcore::inline v1::instr {

/// One figure for the counters, and one for the value sites of each kind.
struct overlap_figures {
  double counters = 0;
  std::array<double, 3> values = {};
};

/// The comparison of one function that both profiles have.
struct function_overlap {
  const record* test = nullptr;
  overlap_figures base_total = {}, test_total = {};
  overlap_figures overlap = {};  ///< From 0 to 1, of each side's total in this function.
};

/// A function that could not be compared.
struct unmatched_function {
  const record* function = nullptr;
  double share = 0;  ///< From 0 to 1, of the counter total of its own profile.
};

/// The overlap is the sum, over all counts, of the smaller of the two sides' shares of their totals. The report
/// points into both profiles.
struct overlap_report {
  overlap_figures base_total = {}, test_total = {};
  overlap_figures overlap = {};  ///< From 0 to 1.
  /// The shares of the test profile in functions whose hash or shape differs in the base, or that it lacks.
  overlap_figures mismatched = {}, test_only = {};
  std::uint64_t shared_functions = 0, mismatched_functions = 0, test_only_functions = 0;
  /// The matched functions that have counts in the test profile, in its order.
  std::vector<function_overlap> functions = {};
  /// The shares of the base in functions whose names the test profile lacks.
  overlap_figures base_only = {};
  std::uint64_t base_only_functions = 0;
  /// The functions behind those three counts, the heaviest first. The first two are records of the test profile.
  std::vector<unmatched_function> mismatched_list = {}, test_only_list = {}, base_only_list = {};
};

/// What to compare.
struct overlap_options {
  /// Of IR profiles, only the records of one pass count: the context-sensitive or the plain.
  bool context_sensitive = false;
  /// Which records of the test profile get an entry in `overlap_report::functions`; all if it is empty.
  std::function<bool(const record&)> is_listed = {};
};

/// Compares two profiles, in linear time. Pseudo counts are no counts, and weigh nothing.
PROFCORE_API overlap_report overlap(const profile& base, const record_list& test,
                                    const overlap_options& options = {});

/// A report that owns the records to which it points.
struct file_overlap {
  overlap_report report = {};
  record_list memory = {};  ///< It lists no records.
};

namespace detail {
PROFCORE_API result<file_overlap> overlap_streams(stream_ref base, stream_ref test, const overlap_options& options,
                                                  const read_options& reading, executor_ref threads);
}

/// `overlap` of `read(base)` and `read_as_stored(test)`, with their errors. It builds neither, so it takes a
/// fraction of the time and memory.
template <stream Base, stream Test, executor Executor = inline_executor>
result<file_overlap> read_overlap(Base&& base, Test&& test, const overlap_options& options = {},
                                  const read_options& reading = {}, Executor&& threads = {}) {
  return detail::overlap_streams(base, test, options, reading, threads);
}

}  // namespace profcore::inline v1::instr
