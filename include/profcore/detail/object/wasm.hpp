#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/object/object_file.hpp"

namespace profcore::inline v1::detail {

/// Reads a WebAssembly module's custom sections, and its data segments with the names that those give them.
template <class = void>
class wasm_reader {
 public:
  explicit wasm_reader(object_file& object) noexcept : object_(object) {}

  result<void> read() {
    enum : std::uint8_t { custom = 0, data = 11 };
    cursor in(object_.bytes);
    in.skip(4, "wasm header");
    const std::uint32_t version = in.u32("wasm header");
    if (in && version != 1) return fail(errc::unsupported, at_offset(4), {"wasm version ", hex{version}});
    object_.is_64bit = false;
    object_.is_linked = true;
    while (!in.at_end()) {
      const std::uint8_t id = in.u8("wasm section");
      cursor section = in.sub(in.uleb("wasm section size"), "wasm section");
      if (id == custom) PROFCORE_DETAIL_TRY(read_custom(section));
      if (id == data) PROFCORE_DETAIL_TRY(read_segments(section));
    }
    for (const object_section& segment : segments_) {
      if (!segment.name.empty()) object_.sections.push_back(segment);
    }
    return in.status();
  }

 private:
  static std::string_view read_name(cursor& in) noexcept { return in.text(in.uleb("name size"), "name"); }

  result<void> read_custom(cursor in) {
    const std::string_view name = read_name(in);
    object_.sections.push_back({name, 0, in.remaining(), in.offset(), in.remaining()});
    if (name == "build_id") object_.build_id = read_name(in);
    if (name != "name" && name != "linking") return in.status();

    // A linked module lists its segments' names by index, and an object in order.
    const bool by_index = name == "name";
    if (!by_index) {
      object_.is_linked = false;
      in.uleb("linking version");
    }
    while (!in.at_end()) {
      const std::uint8_t id = in.u8("subsection");
      cursor names = in.sub(in.uleb("subsection size"), "subsection");
      if (id != (by_index ? 9 : 5)) continue;
      const std::size_t count = names.count(names.uleb("segment count"), 2, "segment names");
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t index = by_index ? names.uleb("segment index") : i;
        const std::string_view segment_name = read_name(names);
        if (index < segments_.size()) segments_[to_size(index)].name = segment_name;
        if (by_index) continue;
        names.uleb("segment alignment");
        names.uleb("segment flags");
      }
      PROFCORE_DETAIL_TRY(names.status());
    }
    return in.status();
  }

  result<void> read_segments(cursor in) {
    enum : std::uint64_t { is_passive = 1, names_memory = 2 };
    segments_.assign(in.count(in.uleb("segment count"), 2, "data segments"), {});
    for (object_section& segment : segments_) {
      const std::uint64_t flags = in.uleb("segment flags");
      if ((flags & names_memory) != 0) in.uleb("memory index");
      if ((flags & is_passive) == 0) segment.address = read_address(in);
      segment.size = segment.stored_size = in.uleb("segment size");
      segment.offset = in.offset();
      in.skip(segment.size, "data segment");
    }
    return in.status();
  }

  /// The constant in an expression, which may add it to a base that the loader chooses.
  std::uint64_t read_address(cursor& in) noexcept {
    enum : std::uint8_t { end = 0x0b, global = 0x23, constant_32 = 0x41, constant_64 = 0x42 };
    const char* const field = "segment address";
    std::uint64_t address = 0;
    for (std::uint8_t operation = in.u8(field); in && operation != end; operation = in.u8(field)) {
      if (operation == global) in.uleb(field);
      if (operation == constant_32) address = static_cast<std::uint32_t>(in.sleb(field));
      if (operation == constant_64) address = static_cast<std::uint64_t>(in.sleb(field));
      object_.is_64bit = object_.is_64bit || operation == constant_64;
    }
    return address;
  }

  object_file& object_;
  std::vector<object_section> segments_;
};

}  // namespace profcore::inline v1::detail
