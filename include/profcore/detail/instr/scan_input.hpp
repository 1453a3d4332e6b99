#pragma once

#include <cstdint>
#include <string>

#include "profcore/detail/instr/indexed_parser.hpp"
#include "profcore/detail/instr/instr_input.hpp"
#include "profcore/detail/instr/raw_reader.hpp"
#include "profcore/detail/instr/text_reader.hpp"
#include "profcore/detail/io/merge_files.hpp"

namespace profcore::inline v1::instr::detail {

/// For a caller who has named the widths of a raw profile.
inline result<void> expect_raw(file_format format) {
  if (format == file_format::instr_raw) return {};
  return fail(errc::unsupported, at_offset(0), {"format: expected instr-raw, found ", to_string(format)});
}

PROFCORE_DETAIL_COLD inline diagnostic refuse_heap_profile() {
  return fail(errc::wrong_family,
              {"this is a heap profile, which has no counters; see it with 'profcore show --memory', or "
               "make an indexed profile of it with 'profcore merge'"});
}

/// Scans an indexed, text or empty profile.
template <class = void>
result<metadata> scan_cooked(input& in, file_format format, record_sink_ref<record> take,
                             const read_options& options, scan_extras& extras) {
  if (is_heap_format(format)) return refuse_heap_profile();
  if (format == file_format::instr_text) return text_reader<>(in, options.limits).scan(take, extras);
  if (format == file_format::empty) {
    warn(options.on_warning, empty_input(in.name()));
    return metadata{.format = format};
  }
  const result<byte_span> file = in.whole();
  if (!file) return file.error();
  indexed_parser<> parser(*file, in.name());
  PROFCORE_DETAIL_TRY(parser.read_header(options.limits));
  if (const result<void> copied = parser.read_heap(extras.heap); !copied) {
    if (copied.error().code() != errc::unsupported) return copied.error();
    warn(options.on_warning,
         fail(errc::data_loss, copied.error().where(), {copied.error().message(), "; it is left out"}));
    parser.facts.kind.memprof = false;
  }
  extras.expected_records = parser.name_count();
  PROFCORE_DETAIL_TRY(parser.scan(take));
  return std::move(parser.facts);
}

template <class = void>
result<metadata> scan_any(stream_ref from, record_sink_ref<record> take, const read_options& options,
                          scan_extras& extras) {
  return read_instr_input(std::move(from), options, [&](input& in, file_format format, const read_options& named) {
    return format == file_format::instr_raw ? scan_raw_file<any_widths>(in, take, named)
                                            : scan_cooked(in, format, take, named, extras);
  });
}

}  // namespace profcore::inline v1::instr::detail
