#pragma once

// Sample profiles as text. This header can be included alone, and then compiles no other format.

#include "profcore/detail/io/batches.hpp"
#include "profcore/io/merge_report.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/sample/write_options.hpp"

namespace profcore::inline v1::sample {

namespace detail {
using namespace profcore::detail;
PROFCORE_API result<profile> read_text_stream(const stream_ref& in, const read_options& options);
PROFCORE_API result<input_info> scan_text_stream(const stream_ref& in, batch_sink_ref<function> take,
                                                 const read_options& options);
PROFCORE_API result<void> write_text_sink(const profile& samples, sink_ref to, const write_options& options,
                                          executor_ref threads);
}  // namespace detail

/// `read` for text. Another sample format is `errc::unsupported`, and so is a compressed file, unless it comes
/// through a `decompressed_stream`.
template <stream Stream>
result<profile> read_as_text(Stream&& in, const read_options& options = {}) {
  return detail::read_text_stream(in, options);
}

/// `scan` for what `read_as_text` takes. `take` is inlined into a loop over a few functions at a time.
template <stream Stream, record_sink<function> Take>
result<input_info> scan_as_text(Stream&& in, Take&& take, const read_options& options = {}) {
  return detail::scan_text_stream(in, detail::batch_sink<function>(take), options);
}

/// `write` as text, whatever `options.format` says.
template <sink Sink, executor Executor = inline_executor>
result<void> write_as_text(const profile& samples, Sink&& to, const write_options& options = {},
                           Executor&& threads = {}) {
  return detail::write_text_sink(samples, to, options, threads);
}

}  // namespace profcore::inline v1::sample

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/io/executor.ipp"
#include "profcore/detail/io/file_stream.ipp"
#include "profcore/detail/sample/normalize.ipp"
#include "profcore/detail/sample/profile.ipp"
#include "profcore/detail/sample/text.ipp"
#endif
