#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/compress/zlib.hpp"
#include "profcore/detail/sample/binary/parser.hpp"
#include "profcore/detail/sample/read/format_parser.hpp"
#include "profcore/sample/binary_format.hpp"

namespace profcore::inline v1::sample::detail {

/// The flags that profcore knows for a type of section, or 0 for an unknown type.
constexpr std::uint64_t known_flags(section_type type) noexcept {
  using namespace section_flag;
  constexpr std::uint64_t common = compressed | flat;
  switch (type) {
    case section_type::summary:
      return common | partial | context_sensitive | flow_sensitive | preinlined | vtables;
    case section_type::names:
      return common | md5 | fixed_length_md5 | unique_suffixes;
    case section_type::offsets:
      return common | ordered;
    case section_type::metadata:
      return common | checksums | attributes;
    case section_type::symbols:
      return common | hashed_symbols;
    case section_type::contexts:
    case section_type::functions:
      return common;
    default:
      return 0;
  }
}

/// Reads an extensible file's sections, whatever order its table lists them in.
template <class = void>
class extensible_parser {
 public:
  binary_parser<> parts;
  std::vector<section> sections;

  extensible_parser(byte_span file, record_list<>& out, const limits& bounds) noexcept
      : parts(out, bounds), file_(file), bounds_(bounds) {}

  /// Everything that is needed to read a function.
  result<void> read_tables(const warning_handler& on_warning) {
    PROFCORE_DETAIL_TRY(read_section_table(on_warning));
    PROFCORE_DETAIL_TRY(check_inflated_size());
    PROFCORE_DETAIL_TRY(for_each(section_type::summary, [](cursor& in, const section&) {
      skip_summary(in);
      return in.status();
    }));
    PROFCORE_DETAIL_TRY(for_each(section_type::names, [&](cursor& in, const section& entry) {
      return parts.read_names(in, entry.has(section_flag::fixed_length_md5) ? name_encoding::fixed_length_md5
                                  : entry.has(section_flag::md5)            ? name_encoding::md5
                                                                            : name_encoding::text);
    }));
    PROFCORE_DETAIL_TRY(
        for_each(section_type::contexts, [&](cursor& in, const section&) { return parts.read_contexts(in); }));
    return for_each(section_type::metadata,
                    [&](cursor& in, const section& entry) { return parts.read_metadata(in, entry); });
  }

  result<void> read_functions_and_symbols() {
    PROFCORE_DETAIL_TRY(
        for_each(section_type::functions, [&](cursor& in, const section&) { return parts.read_functions(in); }));
    return for_each(section_type::symbols, [&](cursor& in, const section& entry) {
      return entry.has(section_flag::hashed_symbols) ? parts.read_hashed_symbols(in) : parts.read_symbols(in);
    });
  }

  /// Has `parse` read all of each section of a type that is not empty.
  result<void> for_each(section_type type, function_ref<result<void>(cursor&, const section&)> parse) {
    for (const section& entry : sections) {
      if (entry.type != type || entry.size == 0) continue;
      byte_buffer inflated;
      result<cursor> in = open(entry, inflated);
      if (!in) return in.error();
      PROFCORE_DETAIL_TRY(placed(parse(*in, entry), entry));
      if (!in->at_end())
        return placed(fail(errc::malformed, in->where(),
                           {"the section goes on for ", counted(in->remaining(), "byte"), " after its content"}),
                      entry);
    }
    return {};
  }

  /// A compressed section is inflated into `inflated`, unless that holds it already.
  result<cursor> open(const section& entry, byte_buffer& inflated) {
    cursor in = stored(entry);
    if (!entry.has(section_flag::compressed) || entry.size == 0) return in;
    if (!inflated.empty()) return cursor(inflated.bytes());
    const std::uint64_t plain_size = in.uleb("a section's size");
    const byte_span packed = in.bytes(in.uleb("a section's compressed size"), "a compressed section");
    if (!in) return in.error();
    byte_buffer plain;
    PROFCORE_DETAIL_TRY(decompress_zlib(packed, plain_size, plain, bounds_, "a section", at_offset(entry.offset)));
    inflated = std::move(plain);
    return cursor(inflated.bytes());
  }

  /// An offset within inflated bytes means nothing in the file, so the error moves to the section's start.
  static result<void> placed(result<void> outcome, const section& entry) {
    if (outcome || !entry.has(section_flag::compressed)) return outcome;
    return fail(outcome.error().code(), at_offset(entry.offset),
                {outcome.error().message(), " (at ", hex{outcome.error().where().offset},
                 " of this section, once inflated)"});
  }

 private:
  cursor stored(const section& entry) const noexcept {
    return cursor(file_.subspan(to_size(entry.offset), to_size(entry.size)), std::endian::little, entry.offset);
  }

  /// The limit is for all sections together, and is applied before any of them is inflated.
  result<void> check_inflated_size() const {
    std::uint64_t total = 0;
    for (const section& entry : sections) {
      if (!entry.has(section_flag::compressed) || known_flags(entry.type) == 0) continue;
      total = saturating_add(total, stored(entry).uleb("a section's size"));
      if (total <= bounds_.max_inflated_bytes) continue;
      return fail(errc::limit_exceeded, at_offset(entry.offset),
                  {"the sections inflate to more than the limit of ", bounds_.max_inflated_bytes,
                   " bytes (max_inflated_bytes)"});
    }
    return {};
  }

  PROFCORE_DETAIL_COLD result<void> read_section_table(const warning_handler& on_warning) {
    cursor in(file_);
    PROFCORE_DETAIL_TRY(read_magic_and_version(in));
    std::uint64_t room = file_.size();
    for (std::size_t left = in.count(in.u64("the number of sections"), section_entry_size, "the table of sections");
         left > 0; --left) {
      const location where = in.where();
      const std::uint64_t type = in.u64("a section's type");
      const section entry{static_cast<section_type>(type >> 32 == 0 ? type : 0), in.u64("a section's flags"),
                          in.u64("a section's offset"), in.u64("a section's size")};
      if (entry.offset > file_.size() || entry.size > file_.size() - entry.offset) {
        return fail(errc::truncated, where,
                    {"the section of type ", type, " is cut short: it needs ", counted(entry.size, "byte"),
                     " from ", hex{entry.offset}, ", and the file ends at ", hex{file_.size()}});
      }
      if (entry.size > room) return fail(errc::malformed, where, {"the sections overlap"});
      room -= entry.size;
      sections.push_back(entry);
      if (known_flags(entry.type) != 0) {
        PROFCORE_DETAIL_TRY(check_known(entry, where));
        note_flags(entry);
      } else if (entry.size != 0) {
        warn(on_warning, fail(errc::data_loss, where, {"a section of the unknown type ", type, " is left out"}));
      }
    }
    return in.status();
  }

  PROFCORE_DETAIL_COLD result<void> check_known(const section& entry, location where) {
    const auto type = static_cast<std::uint32_t>(entry.type);
    constexpr std::uint64_t indexed_names = 1ULL << 35, indexed_offsets = 1ULL << 33;
    if ((entry.type == section_type::names && entry.has(indexed_names)) ||
        (entry.type == section_type::offsets && entry.has(indexed_offsets))) {
      return fail(errc::unsupported, where,
                  {"the file has the Eytzinger tables of --md5-indexed-tables, which profcore does not read; write "
                   "it without that flag"});
    }
    if (entry.size != 0 && (entry.flags & ~known_flags(entry.type)) != 0)
      return fail(errc::unsupported, where,
                  {"the section of type ", type, " has unknown flags: ", hex{entry.flags}});
    const bool is_single = entry.type == section_type::summary || entry.type == section_type::names ||
                           entry.type == section_type::contexts;
    if (is_single && (types_seen_ >> type & 1) != 0)
      return fail(errc::malformed, where, {"a second section of type ", type});
    types_seen_ |= std::uint64_t{1} << type;
    return {};
  }

  void note_flags(const section& entry) noexcept {
    profile_kind& kind = parts.out->kind;
    if (entry.type == section_type::metadata) kind.probe_based |= entry.has(section_flag::checksums);
    if (entry.type != section_type::summary) return;
    kind.context_sensitive = entry.has(section_flag::context_sensitive);
    kind.preinlined = entry.has(section_flag::preinlined);
    kind.flow_sensitive = entry.has(section_flag::flow_sensitive);
    kind.partial = entry.has(section_flag::partial);
    parts.has_vtables = entry.has(section_flag::vtables);
  }

  byte_span file_;
  limits bounds_;
  std::uint64_t types_seen_ = 0;
};

/// The `format_parser` of the raw, the compact and the extensible format.
template <class = void>
result<void> parse_binary(input& in, record_list<>& out, const read_options& options, input_info& info,
                          const text_observer*) {
  const result<byte_span> file = in.whole();
  if (!file) return file.error();
  cursor header(*file);
  header.uleb("the magic number");
  info.version = static_cast<std::uint32_t>(header.uleb("the version"));
  if (info.format != file_format::sample_extensible)
    return read_raw(*file, info.format == file_format::sample_compact, out, options.limits);
  extensible_parser<> parser(*file, out, options.limits);
  PROFCORE_DETAIL_TRY(parser.read_tables(options.on_warning));
  return parser.read_functions_and_symbols();
}

}  // namespace profcore::inline v1::sample::detail
