#pragma once

// Raw profiles of one width. This header can be included alone, and then compiles no other reader.

#include <type_traits>
#include <utility>

#include "profcore/detail/instr/raw/records.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/io/file_stream.hpp"
#include "profcore/io/stream.hpp"

namespace profcore::inline v1::instr {
namespace detail {
/// Only the width of `Counter` matters here, so a stock one stands for a user's.
template <address_width IntPtrT, counter_policy Counter>
result<void> read_raw_file(const stream_ref& in, const read_options& options, raw_file& out);
}  // namespace detail

/// `scan` for raw profiles with these widths. `take` is inlined into the loop over the records. Other input is
/// `errc::unsupported`, and so is a compressed file, unless it comes through a `decompressed_stream`.
template <address_width IntPtrT, counter_policy Counter, stream Stream, record_sink<record> Take>
result<metadata> scan_raw(Stream&& in, Take&& take, const read_options& options = {}) {
  using stock_counter = std::conditional_t<Counter::width == 1, byte_coverage, counter64>;
  const detail::stream_ref from(in);
  detail::raw_file file;
  PROFCORE_DETAIL_TRY(
      detail::in_file(detail::read_raw_file<IntPtrT, stock_counter>(from, options, file), from.name()));
  detail::impossible_counts suspects;
  for (const detail::raw_records& module : file.modules)
    PROFCORE_DETAIL_TRY(detail::in_file(detail::for_each_raw_record<Counter>(module, suspects, take), from.name()));
  suspects.warn(options.on_warning, from.name());
  return std::move(file.facts);
}

}  // namespace profcore::inline v1::instr

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/compress/zlib.ipp"
#include "profcore/detail/instr/raw.ipp"
#include "profcore/detail/io/executor.ipp"
#include "profcore/detail/io/file_stream.ipp"
#endif
