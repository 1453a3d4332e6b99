#pragma once

// BOLT profiles as fdata. This header can be included alone, and then compiles no other format.

#include "profcore/bolt/profile.hpp"
#include "profcore/core/options.hpp"
#include "profcore/detail/io/batches.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::bolt {

namespace detail {
using namespace profcore::detail;
PROFCORE_API result<profile> read_fdata_stream(const stream_ref& in, const read_options& options);
PROFCORE_API result<input_info> scan_fdata_stream(const stream_ref& in, batch_sink_ref<record_view> take,
                                                  const read_options& options);
PROFCORE_API result<void> write_fdata_sink(const profile& written, sink_ref to);
}  // namespace detail

/// `read` for fdata. YAML is `errc::unsupported`, and so is a compressed file, unless it comes through a
/// `decompressed_stream`.
template <stream Stream>
result<profile> read_as_fdata(Stream&& in, const read_options& options = {}) {
  return detail::read_fdata_stream(in, options);
}

/// `scan` for what `read_as_fdata` takes. `take` is inlined into a loop over a few records at a time.
template <stream Stream, record_sink<record_view> Take>
result<input_info> scan_as_fdata(Stream&& in, Take&& take, const read_options& options = {}) {
  return detail::scan_fdata_stream(in, detail::batch_sink<record_view>(take), options);
}

/// `write` as fdata.
template <sink Sink>
result<void> write_as_fdata(const profile& written, Sink&& to) {
  return detail::write_fdata_sink(written, to);
}

}  // namespace profcore::inline v1::bolt

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/bolt/fdata.ipp"
#include "profcore/detail/bolt/profile.ipp"
#include "profcore/detail/io/executor.ipp"
#include "profcore/detail/io/file_stream.ipp"
#endif
