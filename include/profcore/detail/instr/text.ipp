#pragma once

#include <utility>

#include "profcore/detail/instr/read/read_sums.hpp"
#include "profcore/detail/instr/text/reader.hpp"
#include "profcore/detail/instr/write/profile_writer.hpp"
#include "profcore/instr/text.hpp"

namespace profcore::inline v1::instr {
namespace detail {

PROFCORE_DEFINITION result<profile> read_text_stream(stream_ref in, const read_options& options) {
  return read_with(scan_only<file_format::instr_text, text_reader<>>, std::move(in), options);
}

PROFCORE_DEFINITION result<metadata> scan_text_stream(stream_ref in, record_sink_ref<record> take,
                                                      const read_options& options) {
  return scan_in_order(scan_only<file_format::instr_text, text_reader<>>, std::move(in), take, options);
}

PROFCORE_DEFINITION result<void> write_text_sink(const profile& data, sink_ref out, const write_options& options) {
  return profile_writer<>(content_of(data), options, one_thread).write_text(out);
}

}  // namespace detail
}  // namespace profcore::inline v1::instr
