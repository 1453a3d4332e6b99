#pragma once

// Instrumentation profiles as text. This header can be included alone, and then compiles no other format.

#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/profile.hpp"
#include "profcore/instr/write_options.hpp"

namespace profcore::inline v1::instr {
namespace detail {
PROFCORE_API result<profile> read_text_stream(stream_ref in, const read_options& options);
PROFCORE_API result<metadata> scan_text_stream(stream_ref in, record_sink_ref<record> take,
                                               const read_options& options);
PROFCORE_API result<void> write_text_sink(const profile& data, sink_ref out, const write_options& options);
}  // namespace detail

/// `read` for text. Another format of the family is `errc::unsupported`, and so is a compressed file, unless it
/// comes through a `decompressed_stream`.
template <stream Stream>
result<profile> read_as_text(Stream&& in, const read_options& options = {}) {
  return detail::read_text_stream(in, options);
}

/// `scan` for what `read_as_text` takes.
template <stream Stream, record_sink<record> Take>
result<metadata> scan_as_text(Stream&& in, Take&& take, const read_options& options = {}) {
  return detail::scan_text_stream(in, [&](const record& each) { return detail::deliver(take, each); }, options);
}

/// `write` as text, whatever `options.format` says.
template <sink Sink>
result<void> write_as_text(const profile& data, Sink&& out, const write_options& options = {}) {
  return detail::write_text_sink(data, out, options);
}

}  // namespace profcore::inline v1::instr

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/instr/profile.ipp"
#include "profcore/detail/instr/summary.ipp"
#include "profcore/detail/instr/text.ipp"
#include "profcore/detail/io/executor.ipp"
#include "profcore/detail/io/file_stream.ipp"
#endif
