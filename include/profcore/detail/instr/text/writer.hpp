#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/detail/instr/text/reader.hpp"
#include "profcore/detail/io/read/sniff.hpp"
#include "profcore/instr/profile.hpp"

namespace profcore::inline v1::instr::detail {

inline void put_labelled(byte_buffer& out, std::string_view comment, std::uint64_t number) {
  out.put(comment);
  out.put_decimal(number);
  out.put('\n');
}

template <class = void>
void put_text_header(byte_buffer& out, const metadata& facts, const name_table& names) {
  if (facts.kind.context_sensitive) {
    out.put("# CSIR level Instrumentation Flag\n:csir\n");
  } else if (facts.kind.ir) {
    out.put("# IR level Instrumentation Flag\n:ir\n");
  }
  if (facts.kind.entry_first) out.put("# Always instrument the function entry block\n:entry_first\n");
  if (facts.kind.loop_entries) out.put("# Always instrument the loop entry blocks\n:instrument_loop_entries\n");
  if (facts.kind.single_byte) out.put("# Instrument block coverage\n:single_byte_coverage\n");
  if (!facts.kind.temporal) return;
  put_labelled(out, ":temporal_prof_traces\n# Num Temporal Profile Traces:\n", facts.traces.size());
  put_labelled(out, "# Temporal Profile Trace Stream Size:\n", facts.traces_seen);
  for (const temporal_trace& trace : facts.traces) {
    put_labelled(out, "# Weight:\n", trace.weight);
    for (const std::uint64_t function : trace.functions) {
      out.put(names[function]);
      out.put(',');
    }
    out.put('\n');
  }
  out.put('\n');
}

template <class = void>
void put_text_sites(byte_buffer& out, value_kind kind, std::span<const value_site> sites, const name_table& names) {
  constexpr const char* comments[] = {"# ValueKind = IPVK_IndirectCallTarget:\n", "# ValueKind = IPVK_MemOPSize:\n",
                                      "# ValueKind = IPVK_VTableTarget:\n"};
  put_labelled(out, comments[static_cast<std::uint8_t>(kind)], static_cast<std::uint8_t>(kind));
  put_labelled(out, "# NumValueSites:\n", sites.size());
  for (const value_site site : sites) {
    put_labelled(out, "", site.size());
    for (const value_count& entry : site) {
      if (kind == value_kind::memop_size) {
        out.put_decimal(entry.value);
      } else {
        const std::string_view name = names[entry.value];
        out.put(name.empty() ? unnamed_target : name);
      }
      put_labelled(out, ":", entry.count);
    }
  }
}

template <class = void>
void put_text_record(byte_buffer& out, const record& each, const name_table& names) {
  out.put(each.name);
  put_labelled(out, "\n# Func Hash:\n", each.hash);
  put_labelled(out, "# Num Counters:\n", each.counters.size());
  out.put("# Counter Values:\n");
  for (const std::uint64_t count : each.counters) put_labelled(out, "", count);
  if (!each.bitmap.empty()) {
    put_labelled(out, "# Num Bitmap Bytes:\n$", each.bitmap.size());
    out.put("# Bitmap Byte Values:\n");
    for (const std::uint8_t byte : each.bitmap) {
      out.put("0x");
      out.put_hex(byte);
      out.put('\n');
    }
    out.put('\n');
  }
  std::uint64_t kinds = 0;
  for (const value_kind kind : value_kinds) kinds += each.sites(kind).empty() ? 0U : 1U;
  if (kinds != 0) put_labelled(out, "# Num Value Kinds:\n", kinds);
  for (const value_kind kind : value_kinds) {
    if (!each.sites(kind).empty()) put_text_sites(out, kind, each.sites(kind), names);
  }
  out.put('\n');
}

inline result<void> check_text_name(std::string_view name) {
  if (fits_text(name)) return {};
  return fail(errc::data_loss,
              {"the text format cannot hold the name ", quoted{name}, "; write an indexed profile"});
}

/// Whether a file that begins with this name might be taken for another format or encoding.
template <class = void>
bool could_be_a_magic(std::string_view name) {
  for (const char c : name.substr(0, 4)) {
    if (static_cast<unsigned char>(c) > '~') return true;
  }
  return name[0] < ' ' || name.starts_with("BZh") || sniff_magic(name) != file_format::unknown;
}

}  // namespace profcore::inline v1::instr::detail
