#pragma once

#include "profcore/detail/sample/one_format.hpp"
#include "profcore/detail/sample/text/reader.hpp"
#include "profcore/detail/sample/text/writer.hpp"
#include "profcore/sample/text.hpp"

namespace profcore::inline v1::sample::detail {

inline constexpr file_format text_formats[] = {file_format::sample_text};

PROFCORE_DEFINITION result<profile> read_text_stream(const stream_ref& in, const read_options& options) {
  return read_as(text_formats, parse_text<>, in, options);
}

PROFCORE_DEFINITION result<input_info> scan_text_stream(const stream_ref& in, batch_sink_ref<function> take,
                                                        const read_options& options) {
  return scan_as(text_formats, parse_text<>, in, take, options);
}

PROFCORE_DEFINITION result<void> write_text_sink(const profile& samples, sink_ref to, const write_options& options,
                                                 executor_ref threads) {
  return write_as(text_formats, put_text<>, samples, to, options, threads);
}

}  // namespace profcore::inline v1::sample::detail
