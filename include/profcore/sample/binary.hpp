#pragma once

// LLVM's binary sample profiles. This header can be included alone, and then compiles no other format.

#include "profcore/detail/io/batches.hpp"
#include "profcore/io/merge_report.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/sample/write_options.hpp"

namespace profcore::inline v1::sample {

namespace detail {
using namespace profcore::detail;
PROFCORE_API result<profile> read_binary_stream(const stream_ref& in, const read_options& options);
PROFCORE_API result<input_info> scan_binary_stream(const stream_ref& in, batch_sink_ref<function> take,
                                                   const read_options& options);
PROFCORE_API result<void> write_binary_sink(const profile& samples, sink_ref to, const write_options& options,
                                            executor_ref threads);
}  // namespace detail

/// `read` for the extensible, the raw and the compact format. Another sample format is `errc::unsupported`, and so
/// is a compressed file, unless it comes through a `decompressed_stream`.
template <stream Stream>
result<profile> read_as_binary(Stream&& in, const read_options& options = {}) {
  return detail::read_binary_stream(in, options);
}

/// `scan` for what `read_as_binary` takes. `take` is inlined into a loop over a few functions at a time.
template <stream Stream, record_sink<function> Take>
result<input_info> scan_as_binary(Stream&& in, Take&& take, const read_options& options = {}) {
  return detail::scan_binary_stream(in, detail::batch_sink<function>(take), options);
}

/// `write` in the extensible format, unless `options.format` is another binary one.
template <sink Sink, executor Executor = inline_executor>
result<void> write_as_binary(const profile& samples, Sink&& to, const write_options& options = {},
                             Executor&& threads = {}) {
  return detail::write_binary_sink(samples, to, options, threads);
}

}  // namespace profcore::inline v1::sample

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/compress/zlib.ipp"
#include "profcore/detail/io/executor.ipp"
#include "profcore/detail/io/file_stream.ipp"
#include "profcore/detail/sample/binary.ipp"
#include "profcore/detail/sample/binary_format.ipp"
#include "profcore/detail/sample/layout.ipp"
#include "profcore/detail/sample/normalize.ipp"
#include "profcore/detail/sample/profile.ipp"
#include "profcore/detail/sample/summary.ipp"
#endif
