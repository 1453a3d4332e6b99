#pragma once

#include <cstdint>

#include "profcore/detail/trace/perf_data/branch_output.hpp"
#include "profcore/detail/trace/read/trace_format.hpp"
#include "profcore/trace/perf_data.hpp"

namespace profcore::inline v1::trace::detail {

template <address_width IntPtrT>
result<trace_info> scan_only_perf_data(const stream_ref& from, sample_sink_ref<IntPtrT> take,
                                       const scan_options& options) {
  input in = input::undecoded(from, options.limits);
  const result<byte_span> head = head_of_only(file_format::perf_data, in);
  return head ? parse_perf_data(in, take, options, in.is_whole() ? *head : byte_span{}) : head.error();
}

PROFCORE_DEFINITION result<trace_info> scan_perf_data_stream(const stream_ref& in,
                                                             sample_sink_ref<std::uint32_t> take,
                                                             const scan_options& options) {
  return scan_only_perf_data(in, take, options);
}

PROFCORE_DEFINITION result<trace_info> scan_perf_data_stream(const stream_ref& in,
                                                             sample_sink_ref<std::uint64_t> take,
                                                             const scan_options& options) {
  return scan_only_perf_data(in, take, options);
}

}  // namespace profcore::inline v1::trace::detail
