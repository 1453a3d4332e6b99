#pragma once

// BOLT profiles as YAML. This header can be included alone, and then compiles no other format.

#include "profcore/bolt/profile.hpp"
#include "profcore/bolt/write_options.hpp"
#include "profcore/core/options.hpp"
#include "profcore/detail/io/batches.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::bolt {

namespace detail {
using namespace profcore::detail;
PROFCORE_API result<profile> read_yaml_stream(const stream_ref& in, const read_options& options);
PROFCORE_API result<input_info> scan_yaml_stream(const stream_ref& in, batch_sink_ref<function> take,
                                                 const read_options& options);
PROFCORE_API result<void> write_yaml_sink(const profile& written, sink_ref to, const write_options& options);
}  // namespace detail

/// `read` for YAML. fdata is `errc::unsupported`, and so is a compressed file, unless it comes through a
/// `decompressed_stream`.
template <stream Stream>
result<profile> read_as_yaml(Stream&& in, const read_options& options = {}) {
  return detail::read_yaml_stream(in, options);
}

/// `scan` for what `read_as_yaml` takes. `take` is inlined into a loop over a few functions at a time.
template <stream Stream, record_sink<function> Take>
result<input_info> scan_as_yaml(Stream&& in, Take&& take, const read_options& options = {}) {
  return detail::scan_yaml_stream(in, detail::batch_sink<function>(take), options);
}

/// `write` as YAML, whatever `options.format` says.
template <sink Sink>
result<void> write_as_yaml(const profile& written, Sink&& to, const write_options& options = {}) {
  return detail::write_yaml_sink(written, to, options);
}

}  // namespace profcore::inline v1::bolt

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/bolt/profile.ipp"
#include "profcore/detail/bolt/yaml.ipp"
#include "profcore/detail/io/executor.ipp"
#include "profcore/detail/io/file_stream.ipp"
#endif
