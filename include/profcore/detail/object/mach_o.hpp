#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/object/object_file.hpp"

namespace profcore::inline v1::detail {

template <class = void>
void read_mach_o_segment(cursor& in, bool is_wide, object_file& object) {
  const char* const field = "Mach-O section header";
  const auto word = [&] { return is_wide ? in.u64(field) : in.u32(field); };
  in.skip(16 + (is_wide ? 32 : 16) + 8, "Mach-O segment");
  const std::uint32_t count = in.u32("Mach-O segment");
  in.skip(4, "Mach-O segment");
  for (std::size_t left = in.count(count, is_wide ? 80 : 68, field); left != 0; --left) {
    object_section& section = object.sections.emplace_back();
    const std::string_view padded = in.text(16, field);
    section.name = padded.substr(0, padded.find('\0'));
    in.skip(16, field);
    section.address = word();
    section.size = word();
    section.offset = in.u32(field);
    in.skip(12, field);
    const std::uint32_t type = in.u32(field) & 0xff;
    in.skip(is_wide ? 12 : 8, field);
    const bool is_zero_filled = type == 0x1 || type == 0xc || type == 0x12;
    section.stored_size = is_zero_filled || section.offset == 0 ? 0 : section.size;
  }
}

template <class = void>
result<void> read_mach_o(object_file& object) {
  enum : std::uint32_t { relocatable = 1, segment_32 = 0x1, segment_64 = 0x19, uuid = 0x1b };
  const char* const field = "Mach-O header";
  object.order = object.bytes[0] == std::byte{0xfe} ? std::endian::big : std::endian::little;
  cursor in(object.bytes, object.order);
  object.is_64bit = in.u32(field) == 0xfeedfacf;
  in.skip(8, field);
  object.is_linked = in.u32(field) != relocatable;
  const std::uint32_t count = in.u32(field);
  in.skip(object.is_64bit ? 12 : 8, field);
  for (std::uint32_t i = 0; i < count && in; ++i) {
    const location start = in.where();
    const std::uint32_t type = in.u32("load command"), size = in.u32("load command");
    if (in && size < 8) return fail(errc::malformed, start, {"a load command of ", counted(size, "byte")});
    cursor command = in.sub(size - 8, "load command");
    if (type == segment_32 || type == segment_64) read_mach_o_segment(command, type == segment_64, object);
    if (type == uuid) object.build_id = command.text(16, "UUID");
    if (!command) return command.error();
  }
  return in.status();
}

template <class = void>
std::string mach_o_architecture(std::uint32_t processor, std::uint32_t variant) {
  constexpr std::uint32_t any = 0xffffffff, wide = 0x1000000;
  static constexpr struct {
    std::uint32_t processor, variant;
    const char* name;
  } known[] = {{7, any, "i386"},          {wide | 7, 8, "x86_64h"},
               {wide | 7, any, "x86_64"}, {12, 6, "armv6"},
               {12, 9, "armv7"},          {12, 11, "armv7s"},
               {12, 12, "armv7k"},        {wide | 12, 2, "arm64e"},
               {wide | 12, any, "arm64"}, {2 * wide | 12, any, "arm64_32"},
               {18, any, "ppc"},          {wide | 18, any, "ppc64"}};
  for (const auto& entry : known) {
    if (entry.processor == processor && (entry.variant == any || entry.variant == (variant & 0xffffff)))
      return entry.name;
  }
  return concat({"cpu", processor, ".", variant});
}

/// The part of a universal file for `architecture`, which may be left out if there is only one.
template <class = void>
result<byte_span> universal_part(byte_span bytes, std::string_view architecture) {
  const char* const field = "table of architectures";
  if (architecture == "aarch64") architecture = "arm64";
  cursor in(bytes, std::endian::big);
  const bool is_wide = in.u32(field) == 0xcafebabf;
  const std::uint32_t count = in.u32(field);
  std::string present;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint32_t processor = in.u32(field), variant = in.u32(field);
    const std::uint64_t offset = is_wide ? in.u64(field) : in.u32(field);
    const std::uint64_t size = is_wide ? in.u64(field) : in.u32(field);
    in.skip(is_wide ? 8 : 4, field);
    if (!in) return in.error();
    const std::string name = mach_o_architecture(processor, variant);
    present += concat({i == 0 ? "" : ", ", name});
    if (name != architecture && !(architecture.empty() && count == 1)) continue;
    in.seek(offset, "part of the universal file");
    const byte_span part = in.bytes(size, "part of the universal file");
    if (!in) return in.error();
    return part;
  }
  if (architecture.empty())
    return fail(errc::invalid_argument, {"a universal file: choose one of its architectures (", present, ")"});
  return fail(errc::not_found, {"no architecture ", quoted{architecture}, " in it, only ", present});
}

}  // namespace profcore::inline v1::detail
