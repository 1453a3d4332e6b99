// The text of `perf script`. This header can be included alone, and then compiles no other format.
#pragma once

#include <cstdint>

#include "profcore/detail/trace/read/record_sinks.hpp"
#include "profcore/trace/records.hpp"

namespace profcore::inline v1::trace {

namespace detail {
PROFCORE_API result<trace_info> scan_script_stream(const stream_ref& in, sample_sink_ref<std::uint32_t> take,
                                                   const scan_options& options);
PROFCORE_API result<trace_info> scan_script_stream(const stream_ref& in, sample_sink_ref<std::uint64_t> take,
                                                   const scan_options& options);
}  // namespace detail

/// `scan` for the text of `perf script`. perf.data is `errc::unsupported`, and so is a compressed file, unless it
/// comes through a `decompressed_stream`.
template <address_width IntPtrT = std::uint64_t, stream Stream, sample_sink<IntPtrT> Sink>
result<trace_info> scan_as_script(Stream&& in, Sink&& take, const scan_options& options = {}) {
  return detail::scan_script_stream(in, detail::sample_sink_ref<IntPtrT>(&take), options);
}

}  // namespace profcore::inline v1::trace

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/io/executor.ipp"
#include "profcore/detail/io/file_stream.ipp"
#include "profcore/detail/trace/script.ipp"
#endif
