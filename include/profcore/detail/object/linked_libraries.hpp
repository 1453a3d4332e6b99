#pragma once

// The shared libraries that an ELF or Mach-O file asks for.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/object/object_file.hpp"

namespace profcore::inline v1::detail {

struct linked_libraries {
  std::vector<std::string> names;
  std::vector<std::string> directories;  ///< Its search path, with `$ORIGIN` and the like left as they are.
  std::string own_name;                  ///< By which others ask for it.
  bool yields_to_environment = false;    ///< `LD_LIBRARY_PATH` comes before `directories`.
};

template <class = void>
linked_libraries elf_libraries(const object_file& object) {
  enum : std::uint64_t { end = 0, needed = 1, own_name = 14, old_path = 15, run_path = 29 };
  const char* const field = "dynamic section";
  const auto contents = [&](std::string_view name) {
    const object_section* const section = object.find(name);
    cursor in(object.bytes, object.order);
    in.seek(section != nullptr ? section->offset : 0, field);
    return in.sub(section != nullptr ? section->stored_size : 0, field);
  };
  const cursor strings = contents(".dynstr");
  linked_libraries links;
  cursor in = contents(".dynamic");
  const auto word = [&]() -> std::uint64_t { return object.is_64bit ? in.u64(field) : in.u32(field); };
  for (std::uint64_t tag = word(); in && tag != end; tag = word()) {
    const std::uint64_t offset = word();
    if (tag != needed && tag != own_name && tag != old_path && tag != run_path) continue;
    constexpr std::size_t longest = 1 << 14, most = 1 << 12;
    std::string_view text = as_text(strings.rest());
    text = text.substr(to_size(std::min<std::uint64_t>(offset, text.size())), longest);
    text = text.substr(0, text.find('\0'));
    if (text.empty() || links.names.size() + links.directories.size() >= most) continue;
    if (tag == needed) links.names.emplace_back(text);
    if (tag == own_name) links.own_name = text;
    links.yields_to_environment = links.yields_to_environment || tag == run_path;
    while ((tag == old_path || tag == run_path) && !text.empty())
      links.directories.emplace_back(take_until(text, ':'));
  }
  return links;
}

template <class = void>
linked_libraries mach_o_libraries(const object_file& object) {
  enum : std::uint32_t {
    load = 0xc,
    own_name = 0xd,
    weak = 0x80000018,
    run_path = 0x8000001c,
    reexport = 0x8000001f
  };
  const char* const field = "load command";
  cursor in(object.bytes, object.order);
  in.seek(16, field);
  std::uint32_t left = in.u32(field);
  in.seek(object.is_64bit ? 32 : 28, field);
  linked_libraries links{.names = {}, .directories = {}, .own_name = {}, .yields_to_environment = true};
  for (; left != 0 && in; --left) {
    const std::uint32_t kind = in.u32(field);
    cursor command = in.sub(in.u32(field) - 8U, field);
    if (kind != load && kind != own_name && kind != weak && kind != run_path && kind != reexport) continue;
    command.seek(command.u32(field) - 8U, field);
    const std::string_view text = command.c_string(field);
    if (!command) continue;
    if (kind == own_name) {
      links.own_name = text;
    } else {
      (kind == run_path ? links.directories : links.names).emplace_back(text);
    }
  }
  return links;
}

/// As much as can be read. Other containers give nothing.
template <class = void>
linked_libraries libraries_of(const object_file& object) {
  if (!object.is_linked) return {};
  if (object.format == container::elf) return elf_libraries(object);
  return object.format == container::mach_o ? mach_o_libraries(object) : linked_libraries{};
}

}  // namespace profcore::inline v1::detail
