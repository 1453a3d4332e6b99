#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

#include "profcore/detail/object/elf.hpp"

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

/// The LEB128 number that starts some bytes. Its length follows no pattern, so no branch depends on that.
struct short_leb {
  std::uint32_t value = 0;
  std::uint32_t size = 0;  ///< 0 if it is longer than four bytes, or there are fewer.

  PROFCORE_DETAIL_ALWAYS_INLINE static short_leb of(byte_span bytes) noexcept {
    const std::uint32_t word = bytes.size() >= 4 ? load<std::uint32_t>(bytes.data()) : ~std::uint32_t{0};
    const std::uint32_t stops = ~word & 0x80808080;
    if (stops == 0) [[unlikely]]
      return {};
    const std::uint32_t bits = word & (stops ^ (stops - 1));
    return {(bits & 0x7f) | (bits >> 1 & 0x3f80) | (bits >> 2 & 0x1fc000) | (bits >> 3 & 0xfe00000),
            static_cast<std::uint32_t>(std::countr_zero(stops)) / 8 + 1};
  }
};

/// A cursor that knows its section. Its offsets count from the section's start.
struct dwarf_cursor : cursor {
  dwarf_section section = {};

  /// As `uleb`, and quicker where numbers of several bytes are common.
  PROFCORE_DETAIL_ALWAYS_INLINE std::uint64_t number(const char* field) noexcept {
    const short_leb next = short_leb::of(rest());
    if (next.size == 0) return uleb(field);
    skip(next.size, field);
    return next.value;
  }

  /// The same for `sleb`, in two's complement.
  PROFCORE_DETAIL_ALWAYS_INLINE std::uint64_t signed_number(const char* field) noexcept {
    const short_leb next = short_leb::of(rest());
    if (next.size == 0) return static_cast<std::uint64_t>(sleb(field));
    skip(next.size, field);
    const std::uint64_t sign = std::uint64_t{1} << (7 * next.size - 1);
    return (next.value ^ sign) - sign;
  }

  /// An unsigned number of up to 8 bytes. A longer one is passed over, and reads as 0.
  PROFCORE_DETAIL_ALWAYS_INLINE std::uint64_t sized(unsigned size, const char* field) noexcept {
    const bool has_word = remaining() >= 8;
    const byte_span taken = bytes(size, field);
    if (taken.empty() || taken.size() > 8) return 0;
    const std::uint64_t word = has_word ? load<std::uint64_t>(taken.data(), order()) : padded(taken);
    const unsigned spare_bits = 64 - 8 * size;
    return (order() == std::endian::little ? word << spare_bits : word) >> spare_bits;
  }

 private:
  PROFCORE_DETAIL_NOINLINE std::uint64_t padded(byte_span taken) const noexcept {
    std::byte word[8] = {};
    std::memcpy(word, taken.data(), taken.size());
    return load<std::uint64_t>(word, order());
  }
};

/// The debug sections of a program, a `.dwo` file or a `.dwp` package.
template <class = void>
class dwarf_file {
 public:
  /// Borrows the bytes of `elf`, which keeps those that are inflated.
  dwarf_file(elf_file& elf, dwarf_context& context, bool is_split)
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

  /// The same bytes, for the readers of another context.
  dwarf_file(const dwarf_file& other, dwarf_context& context) : dwarf_file(other) { context_ = &context; }

  static bool is_in(const elf_file& elf) noexcept {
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
    if (!in) [[unlikely]]
      report(in);
    return ok();
  }

  /// As `check`, after paying for `steps` of work.
  bool spend(const dwarf_cursor& in, std::uint64_t steps) const {
    if (steps > context_->budget) [[unlikely]] {
      report_overspending(in);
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

  /// The file that `dwz -m` shares between programs, or null, and where it should be.
  const dwarf_file* supplement = nullptr;
  std::string supplement_path;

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

  PROFCORE_DETAIL_COLD void report(const dwarf_cursor& in) const {
    const diagnostic cause = in.error();
    damaged(in.section, cause.where().offset, {cause.message()}, cause.code());
  }

  PROFCORE_DETAIL_COLD void report_overspending(const dwarf_cursor& in) const {
    damaged(in.section, in.offset(), {"the same data is referred to too often"}, errc::limit_exceeded);
  }

  const part& part_of(dwarf_section section) const noexcept { return sections_[static_cast<std::size_t>(section)]; }

  dwarf_context* context_;
  std::string name_;
  std::endian order_;
  bool is_split_;
  part sections_[section_count];
};

}  // namespace profcore::inline v1::binary::detail
