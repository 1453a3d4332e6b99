#pragma once

#include <cstdint>
#include <string_view>

#include "profcore/binary/elf.hpp"

namespace profcore::inline v1::binary::detail {

enum class dwarf_section : std::uint8_t {
  info,
  abbrev,
  line,
  str,
  line_str,
  str_offsets,
  addr,
  ranges,
  rnglists,
  aranges,
  cu_index,
};

/// What the readers of one program's DWARF share. Like a cursor they keep the first fault and then find
/// nothing more, so that only the entry points test for errors.
struct dwarf_context {
  profcore::limits limits;
  /// Linkers move the code that they drop to address 0, where it could hide real code.
  std::uint64_t first_code_address = 0;
  /// Steps left. Entries can share lists and strings, so only this keeps the work linear in the input.
  std::uint64_t budget = 1 << 20;
  result<void> status;

  bool is_live(std::uint64_t begin, std::uint64_t end) const noexcept {
    return begin >= first_code_address && begin < end;
  }

  PROFCORE_DETAIL_COLD void stop(diagnostic error) {
    if (status) status = std::move(error);
  }
};

/// A cursor that knows its section. Its offsets count from the section's start.
struct dwarf_cursor : cursor {
  dwarf_section section = {};
};

/// The debug sections of a program, a `.dwo` file or a `.dwp` package.
template <class Lazy = void>
class dwarf_file {
 public:
  /// Borrows the bytes of `elf`, which keeps those that are inflated.
  dwarf_file(basic_elf_file<Lazy>& elf, dwarf_context& context, bool is_split)
      : context_(&context), name_(elf.name()), order_(elf.order()), is_split_(is_split) {
    const elf_section* found[section_count] = {};
    for (const elf_section& section : elf.sections()) {
      const std::size_t kind = kind_of(section.name, is_split);
      // The last one counts, since GCC puts type units in sections of the same name before it.
      if (kind < section_count) found[kind] = &section;
    }
    for (std::size_t kind = 0; kind < section_count; ++kind) {
      if (found[kind] == nullptr) continue;
      const result<byte_span> bytes = elf.contents(*found[kind]);
      if (!bytes) {
        context.stop(bytes.error());
        return;
      }
      sections_[kind] = {*bytes, found[kind]->offset, bytes->size() == found[kind]->size};
      context.budget += std::uint64_t{32} * bytes->size();
    }
  }

  static bool is_in(const basic_elf_file<Lazy>& elf) noexcept {
    for (const elf_section& section : elf.sections()) {
      if (kind_of(section.name, false) == 0 && section.type != section_type::no_bits) return true;
    }
    return false;
  }

  dwarf_context& context() const noexcept { return *context_; }
  const std::string& name() const noexcept { return name_; }
  std::endian order() const noexcept { return order_; }
  std::size_t size(dwarf_section section) const noexcept { return part_of(section).bytes.size(); }
  bool ok() const noexcept { return static_cast<bool>(context_->status); }

  /// A cursor from `offset` to `end`, or to the end of the section.
  dwarf_cursor at(dwarf_section section, std::uint64_t offset, std::uint64_t end = max_u64) const noexcept {
    const byte_span bytes = part_of(section).bytes;
    dwarf_cursor in{cursor(end < bytes.size() ? bytes.first(to_size(end)) : bytes, order_), section};
    in.seek(offset, "the data referred to");
    return in;
  }

  /// Reads the length that starts a unit or table, and returns a cursor over what it covers.
  dwarf_cursor take_block(dwarf_cursor& in, std::uint8_t& offset_size, const char* field) const {
    std::uint64_t size = in.u32(field);
    offset_size = size == 0xffffffff ? 8 : 4;
    if (offset_size == 8) size = in.u64(field);
    const std::uint64_t start = in.offset();
    in.skip(size, field);
    return check(in) ? at(in.section, start, start + size) : in;
  }

  /// Whether all is well so far, with `in` and with everything else.
  bool check(const dwarf_cursor& in) const {
    if (!in) [[unlikely]] {
      const diagnostic cause = in.error();
      damaged(in.section, cause.where().offset, {cause.message()}, cause.code());
    }
    return ok();
  }

  /// As `check`, after paying for `steps` of work.
  bool spend(const dwarf_cursor& in, std::uint64_t steps) const {
    if (steps > context_->budget) [[unlikely]] {
      damaged(in.section, in.offset(), {"the same data is referred to too often"}, errc::limit_exceeded);
    } else {
      context_->budget -= steps;
    }
    return check(in);
  }

  PROFCORE_DETAIL_COLD void damaged(dwarf_section section, std::uint64_t offset, pieces why,
                                    errc code = errc::malformed) const {
    const part& where = part_of(section);
    const char* const verdict = code == errc::malformed || code == errc::truncated ? "damaged" : "cannot read the";
    context_->stop(
        fail(code, at_offset(where.file_offset + (where.is_plain ? offset : 0)),
             {verdict, " DWARF at .debug_", names[static_cast<std::size_t>(section)],
              is_split_ && section != dwarf_section::cu_index ? ".dwo+" : "+", hex{offset}, ": ", concat(why)})
            .in_file(name_));
  }

 private:
  static constexpr std::size_t section_count = 11;
  static constexpr const char* names[section_count] = {"info",     "abbrev",      "line",    "str",
                                                       "line_str", "str_offsets", "addr",    "ranges",
                                                       "rnglists", "aranges",     "cu_index"};

  struct part {
    byte_span bytes;
    std::uint64_t file_offset = 0;
    bool is_plain = true;
  };

  static std::size_t kind_of(const char* section, bool is_split) noexcept {
    const std::size_t prefix = std::strncmp(section, ".debug_", 7) == 0    ? 7
                               : std::strncmp(section, ".zdebug_", 8) == 0 ? 8
                                                                           : 0;
    for (std::size_t kind = 0; prefix != 0 && kind < section_count; ++kind) {
      const std::size_t length = std::strlen(names[kind]);
      if (std::strncmp(section + prefix, names[kind], length) != 0) continue;
      const bool has_suffix = is_split && static_cast<dwarf_section>(kind) != dwarf_section::cu_index;
      if (std::strcmp(section + prefix + length, has_suffix ? ".dwo" : "") == 0) return kind;
    }
    return section_count;
  }

  const part& part_of(dwarf_section section) const noexcept { return sections_[static_cast<std::size_t>(section)]; }

  dwarf_context* context_;
  std::string name_;
  std::endian order_;
  bool is_split_;
  part sections_[section_count];
};

/// An unsigned number of 1, 2, 3, 4 or 8 bytes. Any other size is passed over, and reads as 0.
PROFCORE_DETAIL_ALWAYS_INLINE std::uint64_t read_sized(cursor& in, unsigned size, const char* field) noexcept {
  switch (size) {
    case 1:
      return in.u8(field);
    case 2:
      return in.u16(field);
    case 3: {
      const std::uint64_t first = in.u8(field), rest = in.u16(field);
      return in.order() == std::endian::little ? rest << 8 | first : first << 16 | rest;
    }
    case 4:
      return in.u32(field);
    case 8:
      return in.u64(field);
    default:
      in.skip(size, field);
      return 0;
  }
}

}  // namespace profcore::inline v1::binary::detail
