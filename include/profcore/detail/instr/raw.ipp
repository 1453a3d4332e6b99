#pragma once

#include <cstdint>
#include <string_view>

#include "profcore/detail/instr/raw/reader.hpp"
#include "profcore/detail/io/read/gather.hpp"
#include "profcore/detail/io/read/other_format.hpp"
#include "profcore/instr/raw.hpp"

namespace profcore::inline v1::instr::detail {

inline result<void> expect_raw_magic(std::string_view head) {
  if (is_raw_instr(head)) return {};
  if (compression_of(head) || other_compressor(head) != nullptr) return refuse_undecoded("instr-raw", head);
  // `sniff` would name every format, but would compile the claims of all text formats into this reader.
  const bool is_text = head.substr(0, 256).find('\0') == head.npos;
  return refuse_other_format("instr-raw", head.empty()             ? "nothing"
                                          : is_indexed_instr(head) ? "instr-indexed"
                                          : is_raw_heap(head)      ? "heap-raw"
                                          : is_text                ? "text"
                                                                   : "data of another format");
}

template <address_width IntPtrT, counter_policy Counter>
result<void> read_raw_file(const stream_ref& in, const read_options& options, raw_file& out) {
  result<byte_span> bytes = in.next();
  if (!bytes) return bytes.error();
  // A large file of another kind is refused before it is gathered.
  if (bytes->size() >= 8) PROFCORE_DETAIL_TRY(expect_raw_magic(as_text(*bytes)));
  if (!in.is_whole()) bytes = gather(*bytes, [&] { return in.next(); }, in.file(), options.limits, out.content);
  if (!bytes) return bytes.error();
  PROFCORE_DETAIL_TRY(expect_raw_magic(as_text(*bytes)));
  read_options named = options;
  named.on_warning = [&](const diagnostic& warning) { warn(options.on_warning, warning.in_file(in.name())); };
  return decode_raw_file<fixed_widths<IntPtrT, Counter>>(*bytes, named, out);
}

#if defined(PROFCORE_COMPILED)
template result<void> read_raw_file<std::uint32_t, counter64>(const stream_ref&, const read_options&, raw_file&);
template result<void> read_raw_file<std::uint64_t, counter64>(const stream_ref&, const read_options&, raw_file&);
template result<void> read_raw_file<std::uint32_t, byte_coverage>(const stream_ref&, const read_options&,
                                                                  raw_file&);
template result<void> read_raw_file<std::uint64_t, byte_coverage>(const stream_ref&, const read_options&,
                                                                  raw_file&);
#endif

}  // namespace profcore::inline v1::instr::detail
