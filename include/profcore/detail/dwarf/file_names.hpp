#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/dwarf/unit.hpp"

namespace profcore::inline v1::binary::detail {

/// The source files that a unit's line table lists, by their numbers, relative to where the compiler ran.
template <class = void>
class file_names {
 public:
  file_names() = default;

  explicit file_names(const dwarf_unit<>& unit) {
    if (!unit.root().has(attribute::stmt_list)) return;
    dwarf_cursor section = unit.file().at(dwarf_section::line, unit.root()[attribute::stmt_list]);
    read(unit.file(), section, unit.header().format,
         [&](const dwarf_entry& value) { return unit.string(value, attribute::name); });
  }

  /// Reads the table at `section` without its unit, and leaves `section` at the next. A name that is stored
  /// neither in the table nor in `.debug_line_str` is then empty.
  file_names(const dwarf_file<>& file, dwarf_cursor& section) {
    read(file, section, {}, [&](const dwarf_entry& value) {
      if (value.kind(attribute::name) != value_kind::line_string) return std::string_view();
      return file.at(dwarf_section::line_str, value[attribute::name]).c_string(field);
    });
  }

  std::size_t size() const noexcept { return files_.size(); }
  /// Where the compiler ran. Only DWARF 5 lists it.
  std::string_view directory() const noexcept { return directories_.empty() ? "" : directories_.front().name; }
  /// The 16 bytes of the MD5 of a file's text, or none.
  byte_span checksum(std::size_t number) const noexcept { return files_[number].checksum; }

  /// Empty if there is no such file.
  std::string operator[](std::uint64_t number) const {
    if (number >= files_.size()) return {};
    const listed& file = files_[to_size(number)];
    if (file.name.starts_with('/') || file.directory == 0 || file.directory >= directories_.size())
      return std::string(file.name);
    return concat({directories_[to_size(file.directory)].name, "/", file.name});
  }

 private:
  static constexpr const char* field = "line table header";

  struct listed {
    std::string_view name;
    std::uint64_t directory = 0;
    byte_span checksum = {};
  };
  using string_reader = function_ref<std::string_view(const dwarf_entry&)>;

  void read(const dwarf_file<>& file, dwarf_cursor& section, unit_format format, string_reader string) {
    dwarf_cursor in = file.take_block(section, format.offset_size, "line table");
    format.version = in.u16(field);
    in.skip((format.version >= 5 ? 2U : 0U) + format.offset_size + (format.version >= 4 ? 5U : 4U), field);
    in.skip(in.u8(field) - 1U, field);
    for (std::vector<listed>* list : {&directories_, &files_}) {
      *list = format.version >= 5 ? read_described(file, in, format, string) : read_plain(in, list == &files_);
      file.spend(in, list->size());
    }
  }

  /// Before DWARF 5, numbers start at 1 and an empty name ends the list.
  static std::vector<listed> read_plain(dwarf_cursor& in, bool has_details) {
    std::vector<listed> list(1);
    for (std::string_view name = in.c_string(field); !name.empty(); name = in.c_string(field)) {
      list.push_back({name, has_details ? in.uleb(field) : 0});
      for (int unused = has_details ? 2 : 0; unused > 0; --unused) in.uleb(field);
    }
    return list;
  }

  static std::vector<listed> read_described(const dwarf_file<>& file, dwarf_cursor& in, unit_format format,
                                            string_reader string) {
    enum : std::uint8_t { path = 1, directory_index = 2, md5_sum = 5 };
    std::vector<std::pair<std::uint64_t, dwarf_form>> columns(in.u8(field));
    for (auto& [content, form] : columns) {
      content = in.uleb(field);
      form = dwarf_form::of(in.uleb(field), format);
    }
    std::vector<listed> list(in.count(in.uleb(field), 1, field));
    for (listed& each : list) {
      if (!file.spend(in, columns.size())) break;
      for (const auto& [content, form] : columns) {
        dwarf_entry value;
        if (form.stored == dwarf_form::text) {
          const std::string_view text = in.c_string(field);
          if (content == path) each.name = text;
          continue;
        }
        if (content == md5_sum && form.stored == dwarf_form::fixed && form.size == 16) {
          each.checksum = in.bytes(16, field);
          continue;
        }
        value.set(attribute::name, form.kind,
                  form.stored == dwarf_form::fixed ? in.sized(form.size, field) : in.uleb(field));
        if (form.stored == dwarf_form::counted) in.skip(value[attribute::name], field);
        if (content == path) each.name = string(value);
        if (content == directory_index) each.directory = value[attribute::name];
      }
    }
    return list;
  }

  std::vector<listed> directories_, files_;
};

}  // namespace profcore::inline v1::binary::detail
