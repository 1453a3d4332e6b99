#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/compress/decompress.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::binary::detail {

using namespace profcore::detail;

enum class elf_type : std::uint16_t { none = 0, object = 1, executable = 2, shared = 3, core = 4 };
enum class elf_machine : std::uint16_t { none = 0, x86_64 = 62, aarch64 = 183 };
enum class segment_type : std::uint32_t { none = 0, load = 1, interpreter = 3, note = 4 };
enum class section_type : std::uint32_t {
  none = 0,
  symbols = 2,
  relocations = 4,
  note = 7,
  no_bits = 8,
  dynamic_symbols = 11
};
enum class symbol_type : std::uint8_t {
  none = 0,
  object = 1,
  function = 2,
  section = 3,
  file = 4,
  indirect_function = 10
};
enum class symbol_binding : std::uint8_t { local = 0, global = 1, weak = 2 };

struct elf_segment {
  segment_type type = {};
  std::uint32_t flags = 0;
  std::uint64_t offset = 0, address = 0, file_size = 0, memory_size = 0, alignment = 0;

  bool is_code() const noexcept { return type == segment_type::load && (flags & 1) != 0; }
};

struct elf_section {
  const char* name = "";
  section_type type = {};
  std::uint32_t link = 0;
  std::uint64_t flags = 0, address = 0, offset = 0, size = 0, alignment = 0;

  bool is_code() const noexcept { return (flags & 4) != 0; }
  bool is_compressed() const noexcept { return (flags & 0x800) != 0; }
  /// Compressed by its flag, or in GNU's older way, which its name tells.
  bool is_packed() const noexcept { return is_compressed() || std::strncmp(name, ".zdebug", 7) == 0; }
};

/// A symbol that the file defines. Its name is not measured until it is needed.
struct elf_symbol {
  const char* name = "";
  std::uint64_t address = 0, size = 0;
  symbol_type type = {};
  bool in_code = false;
  symbol_binding binding = {};
  const char* unit = "";  ///< Of a local one: the name of the source file that was compiled.
};

inline std::string machine_name(elf_machine machine) {
  static constexpr struct {
    std::uint16_t number;
    const char* name;
  } known[] = {{2, "SPARC"},     {3, "32-bit x86"},  {8, "MIPS"},      {20, "PowerPC"}, {21, "PowerPC64"},
               {22, "s390x"},    {40, "32-bit Arm"}, {43, "SPARC V9"}, {62, "x86-64"},  {164, "Hexagon"},
               {183, "AArch64"}, {224, "AMDGPU"},    {243, "RISC-V"},  {247, "BPF"},    {258, "LoongArch"}};
  for (const auto& entry : known) {
    if (elf_machine{entry.number} == machine) return entry.name;
  }
  return concat({"ELF machine ", static_cast<std::uint16_t>(machine)});
}

/// The records whose layout depends on the file's class.
template <address_width IntPtrT>
struct elf_layout {
  static constexpr bool is_wide = sizeof(IntPtrT) == 8;
  static constexpr std::size_t segment_size = is_wide ? 56 : 32, section_size = is_wide ? 64 : 40,
                               symbol_size = is_wide ? 24 : 16;

  static elf_segment segment(cursor in) noexcept {
    const auto word = [&] { return in.read<IntPtrT>("program header"); };
    elf_segment out;
    out.type = segment_type{in.u32("program header")};
    if constexpr (is_wide) out.flags = in.u32("program header");
    out.offset = word();
    out.address = word();
    word();  // The physical address.
    out.file_size = word();
    out.memory_size = word();
    if constexpr (!is_wide) out.flags = in.u32("program header");
    out.alignment = word();
    return out;
  }

  struct section_header {
    elf_section section;
    std::uint32_t name = 0, info = 0;
  };

  static section_header section(cursor in) noexcept {
    const auto word = [&] { return in.read<IntPtrT>("section header"); };
    section_header out;
    out.name = in.u32("section header");
    out.section.type = section_type{in.u32("section header")};
    out.section.flags = word();
    out.section.address = word();
    out.section.offset = word();
    out.section.size = word();
    out.section.link = in.u32("section header");
    out.info = in.u32("section header");
    out.section.alignment = word();
    return out;
  }

  struct symbol_record {
    std::uint32_t name;
    IntPtrT address, size;
    std::uint8_t info;
    std::uint16_t section;
  };

  static symbol_record symbol(const std::byte* at, std::endian order) noexcept {
    const std::byte* const words = at + (is_wide ? 8 : 4);
    const std::byte* const info = at + (is_wide ? 4 : 12);
    return {load<std::uint32_t>(at, order), load<IntPtrT>(words, order),
            load<IntPtrT>(words + sizeof(IntPtrT), order), load<std::uint8_t>(info),
            load<std::uint16_t>(info + 2, order)};
  }
};

/// Appends to `plain` what a compressed section holds.
template <class = void>
result<void> unpack_elf_section(cursor in, const char* name, bool is_64bit, byte_buffer& plain,
                                const limits& bounds) {
  constexpr std::uint32_t zlib = 1, zstd = 2;
  const char* const field = "compression header";
  const location start = in.where();
  const bool gnu_style = std::strncmp(name, ".zdebug", 7) == 0;
  if (gnu_style) in = cursor(in.rest(), std::endian::big, in.offset());
  const std::uint32_t method = in.u32(field);
  if (is_64bit && !gnu_style) in.skip(4, field);
  const std::uint64_t size = is_64bit || gnu_style ? in.u64(field) : in.u32(field);
  if (!gnu_style) in.skip(is_64bit ? 8 : 4, field);
  if (!in) return in.error();
  if (!gnu_style && method != zlib && method != zstd)
    return fail(errc::unsupported, start,
                {"section ", quoted{name}, " is compressed with unknown method ", method});
  if (method == zstd && !gnu_style) return decompress_zstd(in.rest(), size, plain, bounds, name, in.where());
  return decompress_zlib(in.rest(), size, plain, bounds, name, in.where());
}

/// An ELF file of either class and byte order. The bytes and names that it hands out stay where they are
/// when it is moved. Its errors name the file.
template <class = void>
class basic_elf_file {
 public:
  static result<basic_elf_file> open(const std::string& path, const limits& bounds = {}) {
    result<mapped_file> file = mapped_file::open(path, bounds);
    if (!file) return std::move(file).error();
    result<basic_elf_file> parsed = parse(file->bytes(), path, bounds);
    if (parsed) parsed->file_.emplace(*std::move(file));
    return parsed;
  }

  /// The caller keeps `bytes` alive.
  static result<basic_elf_file> parse(byte_span bytes, std::string name = {}, const limits& bounds = {}) {
    basic_elf_file file;
    file.bytes_ = bytes;
    file.name_ = std::move(name);
    file.limits_ = bounds;
    PROFCORE_DETAIL_TRY(in_file(file.read_headers(), file.name_));
    return file;
  }

  const std::string& name() const noexcept { return name_; }
  byte_span bytes() const noexcept { return bytes_; }
  std::endian order() const noexcept { return order_; }
  bool is_64bit() const noexcept { return is_64bit_; }
  elf_type type() const noexcept { return type_; }
  elf_machine machine() const noexcept { return machine_; }
  /// The id's bytes, or nothing. `hex_string` makes it printable.
  std::string_view build_id() const noexcept { return build_id_; }
  std::span<const elf_segment> segments() const noexcept { return segments_; }
  std::span<const elf_section> sections() const noexcept { return sections_; }

  /// Tells a position-independent executable from a shared library.
  bool has_interpreter() const noexcept {
    for (const elf_segment& segment : segments_) {
      if (segment.type == segment_type::interpreter) return true;
    }
    return false;
  }

  const elf_section* find_section(const char* name) const noexcept {
    for (const elf_section& section : sections_) {
      if (std::strcmp(section.name, name) == 0) return &section;
    }
    return nullptr;
  }

  /// The section's bytes as the file holds them.
  result<byte_span> stored_bytes(const elf_section& section) const {
    if (section.type == section_type::no_bits) return byte_span{};
    cursor in = at(section.offset, "section");
    const byte_span stored = in.bytes(section.size, "section");
    if (!in) return with_note(in.error(), {" (", quoted{section.name}, ")"}).in_file(name_);
    return stored;
  }

  /// The section's bytes, inflated if need be. Each call inflates anew, so keep the answer.
  result<byte_span> contents(const elf_section& section) {
    result<byte_span> stored = stored_bytes(section);
    if (!stored || stored->empty() || !section.is_packed()) return stored;
    byte_buffer plain;
    const cursor packed(*stored, order_, section.offset);
    PROFCORE_DETAIL_TRY(in_file(unpack_elf_section(packed, section.name, is_64bit_, plain, limits_), name_));
    return inflated_.emplace_back(std::move(plain)).bytes();
  }

  /// Nothing if there is no such section.
  result<byte_span> contents(const char* name) {
    const elf_section* section = find_section(name);
    return section != nullptr ? contents(*section) : byte_span{};
  }

  /// The symbols that belong to a section, in the table's order. A stripped file has none.
  result<std::vector<elf_symbol>> symbols(section_type table = section_type::symbols) const {
    for (const elf_section& section : sections_) {
      if (section.type != table) continue;
      return in_file(is_64bit_ ? read_symbols<std::uint64_t>(section) : read_symbols<std::uint32_t>(section),
                     name_);
    }
    return std::vector<elf_symbol>{};
  }

 private:
  static constexpr std::uint16_t escape = 0xffff;  // The real value did not fit in 16 bits.

  basic_elf_file() = default;

  cursor at(std::uint64_t offset, const char* field) const noexcept {
    cursor in(bytes_, order_);
    in.seek(offset, field);
    return in;
  }

  result<void> read_headers() {
    const std::string_view text = as_text(bytes_);
    if (!text.starts_with("\177ELF")) {
      const char* found = text.empty()                           ? ": it is empty"
                          : text.starts_with("#!")               ? ": it is a script; name the program that it runs"
                          : text.starts_with("MZ")               ? ": it is a Windows program"
                          : text.starts_with("\xcf\xfa\xed\xfe") ? ": it is a Mach-O file"
                                                                 : "";
      return fail(errc::unsupported, {"not an ELF file", found});
    }
    cursor in = at(4, "ELF header");
    const std::uint8_t width = in.u8("ELF class"), encoding = in.u8("ELF byte order");
    if (!in) return in.error();
    if (width != 1 && width != 2) return fail(errc::malformed, at_offset(4), {"unknown ELF class ", width});
    if (encoding != 1 && encoding != 2)
      return fail(errc::malformed, at_offset(5), {"unknown byte order ", encoding});
    order_ = encoding == 1 ? std::endian::little : std::endian::big;
    is_64bit_ = width == 2;
    PROFCORE_DETAIL_TRY(is_64bit_ ? read_tables<std::uint64_t>() : read_tables<std::uint32_t>());
    find_build_id();
    return {};
  }

  template <address_width IntPtrT>
  result<void> read_tables() {
    using layout = elf_layout<IntPtrT>;
    cursor in = at(16, "ELF header");
    type_ = elf_type{in.u16("ELF header")};
    machine_ = elf_machine{in.u16("ELF header")};
    in.skip(4 + sizeof(IntPtrT), "ELF header");
    const std::uint64_t segments_at = in.read<IntPtrT>("ELF header"), sections_at = in.read<IntPtrT>("ELF header");
    in.skip(6, "ELF header");
    const location sizes_at = in.where();
    const std::uint16_t segment_size = in.u16("ELF header");
    std::uint64_t segment_count = in.u16("ELF header");
    const std::uint16_t section_size = in.u16("ELF header");
    std::uint64_t section_count = in.u16("ELF header"), names_index = in.u16("ELF header");
    if (!in) return in.error();
    if ((segment_count != 0 && segment_size != layout::segment_size) ||
        (sections_at != 0 && section_size != layout::section_size)) {
      return fail(errc::malformed, sizes_at, {"the sizes of the table entries do not fit the ELF class"});
    }
    if (sections_at != 0) {
      const auto first = layout::section(at(sections_at, "section table"));
      if (section_count == 0) section_count = first.section.size;
      if (segment_count == escape) segment_count = first.info;
      if (names_index == escape) names_index = first.section.link;
      PROFCORE_DETAIL_TRY(read_sections<IntPtrT>(sections_at, section_count, names_index));
    }
    in = at(segments_at, "program header table");
    segments_.resize(in.count(segment_count, segment_size, "program header table"));
    for (elf_segment& segment : segments_) segment = layout::segment(in.sub(segment_size, "program header"));
    return in.status();
  }

  template <address_width IntPtrT>
  result<void> read_sections(std::uint64_t offset, std::uint64_t count, std::uint64_t names_index) {
    using layout = elf_layout<IntPtrT>;
    cursor in = at(offset, "section table");
    sections_.resize(in.count(count, layout::section_size, "section table"));
    if (!in) return in.error();
    std::vector<std::uint32_t> names;
    for (elf_section& section : sections_) {
      const auto header = layout::section(in.sub(layout::section_size, "section header"));
      section = header.section;
      names.push_back(header.name);
    }
    if (names_index == 0) return {};
    const result<std::string_view> strings = string_table(names_index, offset);
    if (!strings) return strings.error();
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] >= strings->size()) return bad_name(offset + i * layout::section_size);
      sections_[i].name = strings->data() + names[i];
    }
    return {};
  }

  /// A table whose last byte is zero, so that every offset in it starts a C string.
  result<std::string_view> string_table(std::uint64_t index, std::uint64_t user) const {
    if (index >= sections_.size()) {
      return fail(errc::malformed, at_offset(user), {"its names are in section ", index, ", which does not exist"});
    }
    const elf_section& section = sections_[to_size(index)];
    const result<byte_span> stored = stored_bytes(section);
    if (!stored) return stored.error();
    if (as_text(*stored).ends_with('\0')) return as_text(*stored);
    return fail(errc::malformed, at_offset(stored->empty() ? user : section.offset),
                {"the string table is not terminated"});
  }

  static diagnostic bad_name(std::uint64_t offset) {
    return fail(errc::malformed, at_offset(offset), {"the name lies outside its string table"});
  }

  template <address_width IntPtrT>
  result<std::vector<elf_symbol>> read_symbols(const elf_section& table) const {
    using layout = elf_layout<IntPtrT>;
    constexpr std::uint16_t first_reserved = 0xff00;
    const result<byte_span> records = stored_bytes(table);
    if (!records) return records.error();
    const result<std::string_view> strings = string_table(table.link, table.offset);
    if (!strings) return strings.error();
    std::vector<elf_symbol> out;
    out.reserve(records->size() / layout::symbol_size);
    const char* unit = "";
    for (std::size_t i = 0; records->size() - i >= layout::symbol_size; i += layout::symbol_size) {
      const auto record = layout::symbol(records->data() + i, order_);
      const auto type = static_cast<symbol_type>(record.info & 15);
      const auto binding = static_cast<symbol_binding>(record.info >> 4);
      if (type == symbol_type::file && record.name < strings->size()) unit = strings->data() + record.name;
      if (record.section == 0 || (record.section >= first_reserved && record.section != escape)) continue;
      if (record.name >= strings->size()) return bad_name(table.offset + i);
      const bool indexed = record.section != escape && record.section < sections_.size();
      const bool in_code = indexed ? sections_[record.section].is_code() : type == symbol_type::function;
      out.push_back({strings->data() + record.name, record.address, record.size, type, in_code, binding,
                     binding == symbol_binding::local ? unit : ""});
    }
    return out;
  }

  // Sections come first, because a separate debug file's program headers describe bytes that it lacks.
  void find_build_id() noexcept {
    std::uint64_t budget = bytes_.size();  // Notes that overlap must not make this quadratic.
    const auto search = [&](std::uint64_t offset, std::uint64_t size, std::uint64_t alignment) {
      if (size > budget) return;
      budget -= size;
      cursor in = at(offset, "note").sub(size, "note");
      while (build_id_.empty() && !in.at_end()) {
        const std::uint32_t name_size = in.u32("note"), content_size = in.u32("note"), type = in.u32("note");
        const std::string_view owner = in.text(name_size, "note");
        in.align(alignment == 8 ? 8 : 4, "note");
        const std::string_view content = in.text(content_size, "note");
        if (type == 3 && owner == std::string_view("GNU\0", 4)) build_id_ = content;
        in.align(alignment == 8 ? 8 : 4, "note");
      }
    };
    for (const elf_section& section : sections_) {
      if (section.type == section_type::note) search(section.offset, section.size, section.alignment);
    }
    for (const elf_segment& segment : segments_) {
      if (segment.type == segment_type::note) search(segment.offset, segment.file_size, segment.alignment);
    }
  }

  std::optional<mapped_file> file_;
  byte_span bytes_;
  std::string name_;
  limits limits_;
  std::endian order_ = std::endian::little;
  bool is_64bit_ = true;
  elf_type type_ = {};
  elf_machine machine_ = {};
  std::string_view build_id_;
  std::vector<elf_segment> segments_;
  std::vector<elf_section> sections_;
  std::vector<byte_buffer> inflated_;
};

using elf_file = basic_elf_file<>;

}  // namespace profcore::inline v1::binary::detail
