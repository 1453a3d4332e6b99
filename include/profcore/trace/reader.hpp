// Reading the records of perf.data or of the text of `perf script`.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/trace/read/record_sinks.hpp"
#include "profcore/trace/records.hpp"

namespace profcore::inline v1::trace {

namespace detail {

/// All of `reader` that does not depend on its stream and sink.
class trace_reader {
 public:
  PROFCORE_API trace_reader(stream_ref in, scan_options options);

  PROFCORE_API result<trace_info> look_ahead();
  PROFCORE_API result<trace_info> read(sample_sink_ref<std::uint32_t> take);
  PROFCORE_API result<trace_info> read(sample_sink_ref<std::uint64_t> take);

  struct state;

 private:
  owned<state> state_;
};

PROFCORE_API result<trace_info> scan_path(const std::string& path, sample_sink_ref<std::uint32_t> take,
                                          const scan_options& options, const progress_handler& on_progress);
PROFCORE_API result<trace_info> scan_path(const std::string& path, sample_sink_ref<std::uint64_t> take,
                                          const scan_options& options, const progress_handler& on_progress);

}  // namespace detail

/// Reads perf.data or the text of `perf script`, plain or compressed, from front to back.
/// With an `IntPtrT` of 32 bits, wider addresses become `foreign_address`.
template <stream Stream, address_width IntPtrT = std::uint64_t>
class reader {
 public:
  /// `in` must outlive the reader.
  explicit reader(Stream& in, scan_options options = {}) : erased_(in, std::move(options)) {}

  /// Looks ahead as far as the first sample with branches, and consumes nothing. If there is none within
  /// `max_line_bytes`, the error, `errc::empty`, says what there was, and how to record and print a trace.
  result<trace_kind> detect() {
    const result<trace_info> seen = remember(erased_.look_ahead());
    if (!seen) return seen.error();
    return seen->kind.value_or(trace_kind::lbr);
  }

  /// Whether a count line came before the first sample with branches. Known after `detect` or `read`.
  bool is_pre_aggregated() const noexcept { return is_pre_aggregated_; }

  /// Hands every record to `take`, samples without branches included. Call it once.
  ///
  /// It fails with the error of `take` or of the stream, with `errc::not_a_profile` for other content, with
  /// `errc::malformed` or `errc::truncated` for a damaged record, with `errc::unsupported` if perf recorded only
  /// some kinds of branch, and as `scan_options::event` says. Bad lines and a trace that is cut off are warnings.
  template <sample_sink<IntPtrT> Sink>
  result<trace_info> read(Sink&& take) {
    return remember(erased_.read(detail::sample_sink_ref<IntPtrT>(&take)));
  }

 private:
  result<trace_info> remember(result<trace_info> info) noexcept {
    if (info) is_pre_aggregated_ = info->is_pre_aggregated;
    return info;
  }

  detail::trace_reader erased_;
  bool is_pre_aggregated_ = false;
};

/// Hands every record of a trace to `take`, as `reader::read` does.
template <address_width IntPtrT = std::uint64_t, stream Stream, sample_sink<IntPtrT> Sink>
result<trace_info> scan(Stream&& in, Sink&& take, const scan_options& options = {}) {
  return reader<std::remove_reference_t<Stream>, IntPtrT>(in, options).read(take);
}

/// The same for a file, for `-`, or for the directory that `perf record --threads` writes. Build ids and the names
/// of events, which perf.data keeps at its end, are then known from the start.
template <address_width IntPtrT = std::uint64_t, sample_sink<IntPtrT> Sink>
result<trace_info> scan_file(const std::string& path, Sink&& take, const scan_options& options = {},
                             const progress_handler& on_progress = {}) {
  return detail::scan_path(path, detail::sample_sink_ref<IntPtrT>(&take), options, on_progress);
}

}  // namespace profcore::inline v1::trace
