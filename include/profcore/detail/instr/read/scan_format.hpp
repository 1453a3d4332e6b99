#pragma once

#include <span>
#include <utility>

#include "profcore/detail/instr/read/instr_input.hpp"
#include "profcore/detail/instr/read/scan_extras.hpp"
#include "profcore/detail/io/read/empty_input.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr::detail {

/// Hands the records of one input to a sink, whichever formats it takes.
using record_scanner = result<metadata> (*)(stream_ref, lane_sink, const read_options&, scan_extras&);

inline metadata scan_empty(const input& in, const read_options& options) {
  warn(options.on_warning, empty_input(in.name()));
  return {.format = file_format::empty};
}

/// The `record_scanner` of a narrow header. `Reader` takes `Format`.
template <file_format Format, class Reader>
result<metadata> scan_only(stream_ref from, lane_sink take, const read_options& options, scan_extras& extras) {
  static constexpr file_format formats[] = {Format};
  const auto parse = [&](input& in, file_format format, const profcore::read_options& named) -> result<metadata> {
    const read_options own{named.limits, named.on_warning};
    return format == file_format::empty ? scan_empty(in, own) : Reader(in, own).scan(take, extras);
  };
  return read_only(formats, std::move(from), {options.limits, options.on_warning}, parse, nullptr);
}

/// `scan`, on the calling thread.
inline result<metadata> scan_in_order(record_scanner scan, stream_ref in, record_sink_ref<record> take,
                                      const read_options& options) {
  scan_extras extras(in);
  return scan(std::move(in), [&](const record& each, scan_place) { return take(each); }, options, extras);
}

}  // namespace profcore::inline v1::instr::detail
