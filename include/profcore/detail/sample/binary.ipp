#pragma once

#include "profcore/detail/sample/binary/extensible_parser.hpp"
#include "profcore/detail/sample/binary/writer.hpp"
#include "profcore/detail/sample/one_format.hpp"
#include "profcore/sample/binary.hpp"

namespace profcore::inline v1::sample::detail {

inline constexpr file_format binary_formats[] = {file_format::sample_extensible, file_format::sample_binary,
                                                 file_format::sample_compact};

PROFCORE_DEFINITION result<profile> read_binary_stream(const stream_ref& in, const read_options& options) {
  return read_as(binary_formats, parse_binary<>, in, options);
}

PROFCORE_DEFINITION result<input_info> scan_binary_stream(const stream_ref& in, batch_sink_ref<function> take,
                                                          const read_options& options) {
  return scan_as(binary_formats, parse_binary<>, in, take, options);
}

PROFCORE_DEFINITION result<void> write_binary_sink(const profile& samples, sink_ref to,
                                                   const write_options& options, executor_ref threads) {
  return write_as(binary_formats, put_binary<>, samples, to, options, threads);
}

}  // namespace profcore::inline v1::sample::detail
