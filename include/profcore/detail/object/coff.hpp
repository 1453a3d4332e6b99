#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/object/object_file.hpp"

namespace profcore::inline v1::detail {

/// The address width in bits of a machine that COFF knows, or 0.
constexpr unsigned coff_machine_width(std::uint16_t machine) noexcept {
  if (machine == 0x14c || machine == 0x1c0 || machine == 0x1c4) return 32;
  return machine == 0x8664 || machine == 0xaa64 || machine == 0xa641 || machine == 0xa64e ? 64 : 0;
}

/// Whether this starts an object with room for more than 65,279 sections.
constexpr bool is_big_coff(std::string_view head) noexcept {
  return head.size() >= 16 && head.starts_with(std::string_view("\0\0\xff\xff", 4)) &&
         head.substr(12, 4) == "\xc7\xa1\xba\xd1";
}

/// Reads COFF objects, and the PE images that are linked from them.
template <class = void>
class coff_reader {
 public:
  explicit coff_reader(object_file& object) noexcept : object_(object), in_(object.bytes) {}

  result<void> read() {
    object_.is_linked = object_.format == container::pe;
    if (object_.is_linked) {
      in_.seek(0x3c, "DOS header");
      in_.seek(in_.u32("DOS header"), "PE header");
      const location start = in_.where();
      if (in_.text(4, "PE header") != std::string_view("PE\0\0", 4) && in_)
        return fail(errc::unsupported, start, {"a DOS program, with no PE header"});
    }
    PROFCORE_DETAIL_TRY(read_header());
    object_.sections.resize(in_.count(section_count_, 40, "section table"));
    for (object_section& section : object_.sections) PROFCORE_DETAIL_TRY(read_section(section));
    find_build_id();
    return in_.status();
  }

 private:
  result<void> read_header() {
    const char* const field = "COFF header";
    const bool is_big = is_big_coff(as_text(object_.bytes));
    if (is_big) in_.skip(6, field);
    object_.is_64bit = coff_machine_width(in_.u16(field)) == 64;
    if (is_big) in_.skip(36, field);
    section_count_ = is_big ? in_.u32(field) : in_.u16(field);
    if (!is_big) in_.skip(4, field);
    const std::uint64_t symbols = in_.u32(field), symbol_count = in_.u32(field);
    strings_ = symbols + symbol_count * (is_big ? 20 : 18);
    if (is_big) return in_.status();
    const std::uint16_t optional_size = in_.u16(field);
    in_.skip(2, field);
    cursor optional = in_.sub(optional_size, "optional header");
    if (!object_.is_linked) return in_.status();

    object_.is_64bit = optional.u16("optional header") == 0x20b;
    optional.seek(object_.is_64bit ? 24 : 28, "image base");
    image_base_ = object_.is_64bit ? optional.u64("image base") : optional.u32("image base");
    PROFCORE_DETAIL_TRY(optional.status());
    constexpr std::size_t debug_entry = 6;
    optional.seek((object_.is_64bit ? 112 : 96) + 8 * debug_entry, "debug directory");
    debug_address_ = image_base_ + optional.u32("debug directory");
    debug_size_ = optional.u32("debug directory");
    return {};
  }

  result<void> read_section(object_section& section) {
    const char* const field = "section header";
    const location start = in_.where();
    std::string_view name = in_.text(8, field);
    name = name.substr(0, name.find('\0'));
    const std::uint32_t virtual_size = in_.u32(field);
    section.address = image_base_ + in_.u32(field);
    const std::uint32_t raw_size = in_.u32(field);
    section.offset = in_.u32(field);
    in_.skip(16, field);
    // An image pads what it stores, and stores no zeros at the end.
    section.size = object_.is_linked ? virtual_size : raw_size;
    section.stored_size = section.offset == 0 ? 0 : std::min<std::uint64_t>(section.size, raw_size);
    if (name.starts_with('/')) {
      std::uint64_t place = 0;
      if (!parse_name_place(name.substr(1), place))
        return fail(errc::malformed, start, {"bad section name ", quoted{name}});
      cursor strings(object_.bytes);
      strings.seek(strings_ + place, "section name");
      // Only short names matter, and a bound keeps many sections with one endless name cheap.
      name = as_text(strings.rest()).substr(0, 256);
      name = name.substr(0, name.find('\0'));
      if (!strings && !object_.is_linked) return strings.error();
    }
    section.name = name.substr(0, name.find('$'));
    return {};
  }

  /// Decimal, or base 64 after a second slash.
  static bool parse_name_place(std::string_view text, std::uint64_t& place) noexcept {
    if (!text.starts_with('/')) return parse_number(text, place);
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (const char c : text.substr(1)) {
      if (digits.find(c) == std::string_view::npos) return false;
      place = place * 64 + digits.find(c);
    }
    return true;
  }

  void find_build_id() noexcept {
    constexpr std::uint32_t code_view = 2;
    const char* const field = "debug directory";
    for (const object_section& section : object_.sections) {
      if (debug_size_ == 0 || debug_address_ - section.address >= section.stored_size) continue;
      cursor file(object_.bytes);
      file.seek(section.offset + (debug_address_ - section.address), field);
      for (cursor entries = file.sub(debug_size_, field); entries.remaining() >= 28;) {
        entries.skip(12, field);
        const std::uint32_t type = entries.u32(field);
        entries.skip(8, field);
        file.seek(entries.u32(field), field);
        if (type == code_view && file.text(4, field) == "RSDS") object_.build_id = file.text(16, field);
      }
      return;
    }
  }

  object_file& object_;
  cursor in_;
  std::uint64_t section_count_ = 0, strings_ = 0, image_base_ = 0, debug_address_ = 0, debug_size_ = 0;
};

}  // namespace profcore::inline v1::detail
