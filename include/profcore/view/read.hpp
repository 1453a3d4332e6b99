#pragma once

// Viewing a profile of unknown family.

#include <span>
#include <string>

#include "profcore/bolt/profile.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/profile.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/view/profile.hpp"

namespace profcore::inline v1::view {

/// How a profile becomes a view.
struct options {
  profcore::limits limits = {};
  warning_handler on_warning = {};
  /// Also lists the weight of each line, counter or block.
  bool with_places = false;
  /// The program that was profiled. A correlated raw profile needs it. A perf recording names its own.
  std::string binary = {};
  /// Takes each function's source file from the DWARF of `binary`, or of a recording's binaries. Otherwise only
  /// static functions have one.
  bool with_files = false;
  /// Unless it is 0, the view need only list this many of the heaviest functions, and may leave the others out.
  /// That is enough for `top` by function, and saves most of the time and memory of an indexed profile.
  std::size_t heaviest_only = 0;
  recording_options recording = {};
};

namespace detail {
PROFCORE_API result<profile> read_stream(const profcore::detail::stream_ref& in, const options& chosen,
                                         profcore::detail::executor_ref threads);
PROFCORE_API result<profile> load_path(const std::string& path, const options& chosen,
                                       profcore::detail::executor_ref threads);
}  // namespace detail

/// The view of a profile of any family, which is detected by content, or of a perf recording. The errors are those
/// of that family's `read`. A recording is `errc::empty` without samples, and `errc::not_found` if
/// `options::recording` selects none. A binary that it cannot use is in its account, and is no error.
template <executor Executor = inline_executor, stream Stream>
result<profile> read(Stream&& in, const options& chosen = {}, Executor&& threads = {}) {
  return detail::read_stream(in, chosen, threads);
}

/// `read` for the file at `path`, or `errc::io` if it cannot be opened. It also takes the directory that
/// `perf record --threads` writes.
PROFCORE_API result<profile> load(const std::string& path, const options& chosen = {});

/// The same with threads, one of which reads perf.data while another counts it. They then share its binaries.
template <executor Executor>
result<profile> load(const std::string& path, const options& chosen, Executor&& threads) {
  return detail::load_path(path, chosen, threads);
}

/// The view of a profile in memory. Of an instrumentation profile that has both, it takes the records from before
/// inlining and leaves the context-sensitive ones, which count the same runs again. Only reading `options::binary`
/// can fail.
PROFCORE_API result<profile> of(const instr::record_list& records, const options& chosen = {});
PROFCORE_API result<profile> of(const sample::profile& samples, const options& chosen = {});
PROFCORE_API result<profile> of(const bolt::profile& counted, const options& chosen = {});

}  // namespace profcore::inline v1::view
