#pragma once

#include "profcore/detail/sample/gcov/parser.hpp"
#include "profcore/detail/sample/gcov/writer.hpp"
#include "profcore/detail/sample/one_format.hpp"
#include "profcore/sample/gcov.hpp"

namespace profcore::inline v1::sample::detail {

inline constexpr file_format gcov_formats[] = {file_format::sample_gcov};

PROFCORE_DEFINITION result<profile> read_gcov_stream(const stream_ref& in, const read_options& options) {
  return read_as(gcov_formats, parse_gcov<>, in, options);
}

PROFCORE_DEFINITION result<input_info> scan_gcov_stream(const stream_ref& in, batch_sink_ref<function> take,
                                                        const read_options& options) {
  return scan_as(gcov_formats, parse_gcov<>, in, take, options);
}

PROFCORE_DEFINITION result<void> write_gcov_sink(const profile& samples, sink_ref to, const write_options& options,
                                                 executor_ref threads) {
  return write_as(gcov_formats, put_gcov<>, samples, to, options, threads);
}

}  // namespace profcore::inline v1::sample::detail
