#pragma once

#include <bit>
#include <cstdint>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/instr/metadata.hpp"

// A raw file holds one profile, here called a module, for each executable or shared library that wrote to it.
namespace profcore::inline v1::instr::detail {

inline constexpr std::uint64_t raw_magic_64 = 0xff6c70726f667281, raw_magic_32 = 0xff6c70726f665281;
inline constexpr std::uint32_t oldest_raw_version = 4, newest_raw_version = 11;

/// Where each field of a function record lies. The name hash is at 0, the function hash at 8 and the
/// counter pointer at 16. A field that the version lacks is at 0.
struct record_format {
  static constexpr std::size_t counter_pointer = 16;
  std::size_t uniform_pointer = 0, bitmap_pointer = 0, function_pointer = 0, values_pointer = 0;
  std::size_t counters = 0, sites = 0, value_kinds = 0, bitmap_bytes = 0, size = 0;

  constexpr record_format() = default;
  constexpr record_format(std::uint32_t version, std::size_t pointer) noexcept : size(counter_pointer + pointer) {
    const auto next = [&](std::size_t width) { return std::exchange(size, size + width); };
    if (version >= 11) uniform_pointer = next(pointer);
    if (version >= 9) bitmap_pointer = next(pointer);
    function_pointer = next(pointer);
    values_pointer = next(pointer);
    counters = next(4);
    value_kinds = version >= 10 ? 3 : 2;
    sites = next(version >= 10 ? 8 : 4);
    if (version >= 9) bitmap_bytes = next(4);
    size += padding(size);
  }
};

struct raw_header {
  location start;
  std::endian order = std::endian::little;
  std::size_t pointer_size = 8;
  std::uint32_t version = 0;
  profile_kind kind;
  bool correlated = false, relative_pointers = false;
  record_format format;
  std::uint64_t binary_ids_size = 0, records = 0, counters = 0, bitmap_bytes = 0, uniform_counters = 0;
  std::uint64_t before_counters = 0, after_counters = 0, after_bitmaps = 0, after_uniform = 0;  // Padding.
  std::uint64_t names_size = 0, vtables = 0, vtable_names_size = 0;
  std::uint64_t counters_delta = 0, bitmap_delta = 0, uniform_delta = 0, names_address = 0;

  std::size_t counter_width() const noexcept { return kind.single_byte ? 1 : 8; }
  std::size_t vtable_size() const noexcept { return 8 + 2 * pointer_size; }
};

struct raw_header_field {
  std::uint64_t raw_header::* field;
  std::uint32_t since_version;
};

/// The words after the version, in their order.
inline constexpr raw_header_field raw_header_fields[] = {
    {&raw_header::binary_ids_size, 6},   {&raw_header::records, 4},           {&raw_header::before_counters, 5},
    {&raw_header::counters, 4},          {&raw_header::after_counters, 5},    {&raw_header::bitmap_bytes, 9},
    {&raw_header::after_bitmaps, 9},     {&raw_header::uniform_counters, 11}, {&raw_header::after_uniform, 11},
    {&raw_header::uniform_delta, 11},    {&raw_header::names_size, 4},        {&raw_header::counters_delta, 4},
    {&raw_header::bitmap_delta, 9},      {&raw_header::names_address, 4},     {&raw_header::vtables, 10},
    {&raw_header::vtable_names_size, 10}};

struct raw_module : raw_header {
  cursor binary_id_section, record_section, name_section, vtable_section, vtable_name_section;
  std::uint64_t counters_start = 0;  // In the file.
  byte_span counter_section, bitmap_section, uniform_section;
};

/// The byte order of the raw file that `bytes` begin.
inline std::endian raw_byte_order(byte_span bytes) noexcept {
  return as_text(bytes).starts_with('\xff') ? std::endian::big : std::endian::little;
}

template <class = void>
result<raw_header> read_raw_header(cursor& in) {
  raw_header head;
  head.start = in.where();
  head.order = in.order();
  const std::uint64_t magic = in.u64("header");
  if (in && magic != raw_magic_64 && magic != raw_magic_32) {
    return fail(errc::malformed, head.start,
                {"magic: expected the end of the file or a raw profile, found ", hex{magic}});
  }
  const location version_place = in.where();
  const std::uint64_t word = in.u64("header");
  if (!in) return in.error();
  head.version = static_cast<std::uint32_t>(word);
  if (head.version < oldest_raw_version || head.version > newest_raw_version) {
    return fail(errc::unsupported, version_place,
                {"raw profile version: expected ", oldest_raw_version, " to ", newest_raw_version, ", found ",
                 head.version});
  }
  if ((word & unassigned_version_bits) != 0) {
    return fail(errc::unsupported, version_place,
                {"version flags: found the unknown bits ", hex{word & unassigned_version_bits}});
  }
  for (const auto& [field, since] : raw_header_fields) {
    if (head.version >= since) head.*field = in.u64("header");
  }
  in.skip(8, "header");  // The last value kind, which the version implies.
  if (!in) return in.error();

  head.pointer_size = magic == raw_magic_64 ? 8 : 4;
  head.kind = kind_from_version(word);
  head.format = record_format(head.version, head.pointer_size);
  head.correlated = (word & debug_correlation_bit) != 0 || (head.records == 0 && head.counters != 0);
  // Snapshots between LLVM 13 and 14 wrote relative pointers under version 7. Their delta is no address.
  head.relative_pointers =
      head.version >= 8 || (head.version == 7 && head.counters_delta >> 63 > head.names_address >> 63);
  return head;
}

/// Reads a header and cuts out its sections. That leaves `in` at the value data.
template <class = void>
result<raw_module> read_raw_module(cursor& in) {
  const result<raw_header> head = read_raw_header(in);
  if (!head) return head.error();
  raw_module module;
  static_cast<raw_header&>(module) = *head;
  module.binary_id_section = in.sub(head->binary_ids_size, "binary id section");
  module.record_section = in.sub(saturating_multiply(head->records, head->format.size), "function record section");
  in.skip(head->before_counters, "padding before the counter section");
  module.counters_start = in.offset();
  module.counter_section = in.array(head->counters, head->counter_width(), "counter section");
  in.skip(head->after_counters, "padding after the counter section");
  module.bitmap_section = in.bytes(head->bitmap_bytes, "bitmap section");
  in.skip(head->after_bitmaps, "padding after the bitmap section");
  module.uniform_section = in.array(head->uniform_counters, 8, "uniform counter section");
  in.skip(head->after_uniform, "padding after the uniform counter section");
  module.name_section = in.sub(head->names_size, "names section");
  in.skip(padding(head->names_size), "padding after the names section");
  module.vtable_section = in.sub(saturating_multiply(head->vtables, head->vtable_size()), "vtable section");
  module.vtable_name_section = in.sub(head->vtable_names_size, "vtable names section");
  in.skip(padding(head->vtable_names_size), "padding after the vtable names section");
  if (!in) return in.error();
  return module;
}

/// Passes over the zeros between modules. Returns whether another follows.
inline bool skip_to_next_module(cursor& in) noexcept {
  const std::size_t zeros = as_text(in.rest()).find_first_not_of('\0');
  in.skip(zeros == std::string_view::npos ? in.remaining() : zeros, "padding");
  return !in.at_end();
}

}  // namespace profcore::inline v1::instr::detail
