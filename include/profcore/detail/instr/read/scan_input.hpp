#pragma once

#include <cstdint>
#include <string>

#include "profcore/detail/instr/indexed/stream.hpp"
#include "profcore/detail/instr/raw/reader.hpp"
#include "profcore/detail/instr/read/scan_format.hpp"
#include "profcore/detail/instr/text/reader.hpp"

namespace profcore::inline v1::instr::detail {

/// For a caller who has named the widths of a raw profile.
inline result<void> expect_raw(file_format format) {
  if (format == file_format::instr_raw) return {};
  return fail(errc::unsupported, at_offset(0), {"format: expected instr-raw, found ", to_string(format)});
}

PROFCORE_DETAIL_COLD inline diagnostic refuse_heap_profile() {
  return fail(errc::wrong_family,
              {"this is a heap profile, which has no counters; see it with ", remedy::instr_read_heap,
               ", or "
               "make an indexed profile of it with ",
               remedy::instr_merge});
}

/// Scans an indexed, text or empty profile.
template <class = void>
result<metadata> scan_cooked(input& in, file_format format, lane_sink take, const read_options& options,
                             scan_extras& extras) {
  if (is_heap_format(format)) return refuse_heap_profile();
  if (format == file_format::instr_text) return text_reader<>(in, options).scan(take, extras);
  if (format == file_format::empty) return scan_empty(in, options);
  return indexed_stream<>(in, options).scan(take, extras);
}

template <class = void>
result<metadata> scan_raw_file(input& in, record_sink_ref<record> take, const read_options& options,
                               scan_extras& extras) {
  const result<byte_span> bytes = in.whole();
  if (!bytes) return bytes.error();
  raw_file file;
  PROFCORE_DETAIL_TRY(decode_raw_file<any_widths>(*bytes, options, file));
  extras.is_ir = file.facts.kind.ir;
  impossible_counts suspects;
  for (const raw_records& each : file.modules) {
    if (extras.refuses_impossible_counts && each.counter_width == 8 && !each.functions.empty()) {
      const auto start = static_cast<std::uint64_t>(each.counters.data() - bytes->data());
      PROFCORE_DETAIL_TRY(check_counters(cursor(each.counters, each.order, start), each.functions));
    }
    PROFCORE_DETAIL_TRY(each.counter_width == 1 ? for_each_raw_record<byte_coverage>(each, suspects, take)
                                                : for_each_raw_record<counter64>(each, suspects, take));
  }
  suspects.warn(options.on_warning);
  return std::move(file.facts);
}

template <class = void>
result<metadata> scan_any(stream_ref from, lane_sink take, const read_options& options, scan_extras& extras) {
  const auto take_in_order = [&](const record& each) { return take(each, {}); };
  return read_instr_input(std::move(from), options, [&](input& in, file_format format, const read_options& named) {
    return format == file_format::instr_raw ? scan_raw_file(in, take_in_order, named, extras)
                                            : scan_cooked(in, format, take, named, extras);
  });
}

}  // namespace profcore::inline v1::instr::detail
