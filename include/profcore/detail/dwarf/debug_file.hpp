#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profcore/detail/compress/checksum.hpp"
#include "profcore/detail/dwarf/unit_list.hpp"

namespace profcore::inline v1::binary::detail {

/// Opens the separate debug file at `path`, which must be that of `program`.
template <class Lazy>
result<basic_elf_file<Lazy>> open_debug_file(const basic_elf_file<Lazy>& program, const std::string& path,
                                             const limits& bounds) {
  auto file = basic_elf_file<Lazy>::open(path, bounds);
  if (!file || file->build_id().empty() || program.build_id().empty() || file->build_id() == program.build_id())
    return file;
  return fail(errc::wrong_binary,
              {"its build id is ", hex_string(file->build_id()), ", but ", program.name(), " has ",
               hex_string(program.build_id()), "; use the debug file of the same build"})
      .in_file(path);
}

/// Looks for the debug file of `program` where debuggers do: by build id under `root`, then by `.gnu_debuglink`.
/// Files of other builds are passed over.
template <class Lazy>
std::optional<basic_elf_file<Lazy>> find_debug_file(basic_elf_file<Lazy>& program, const limits& bounds,
                                                    const std::string& root = "/usr/lib/debug") {
  const std::string id = hex_string(program.build_id()), beside = directory_of(program.name());
  std::vector<std::string> paths;
  if (!id.empty()) paths.push_back(concat({root, "/.build-id/", id.substr(0, 2), "/", id.substr(2), ".debug"}));
  const result<byte_span> link = program.contents(".gnu_debuglink");
  cursor in(link ? *link : byte_span{}, program.order());
  const std::string name(in.c_string("debug link"));
  in.align(4, "debug link");
  const std::uint32_t checksum = in.u32("debug link");
  if (in)
    paths.insert(paths.end(),
                 {beside + name, concat({beside, ".debug/", name}), concat({root, "/", beside, name})});
  for (const std::string& path : paths) {
    if (!has_content(path)) continue;
    auto file = basic_elf_file<Lazy>::open(path, bounds);
    if (!file || !dwarf_file<Lazy>::is_in(*file)) continue;
    if (id.empty() ? crc32()(file->bytes()) == checksum : file->build_id() == program.build_id())
      return *std::move(file);
  }
  return std::nullopt;
}

}  // namespace profcore::inline v1::binary::detail
