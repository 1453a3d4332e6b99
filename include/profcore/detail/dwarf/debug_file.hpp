#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profcore/detail/compress/checksum.hpp"
#include "profcore/detail/dwarf/unit_list.hpp"
#include "profcore/detail/io/files/paths.hpp"

namespace profcore::inline v1::binary::detail {

/// Opens the separate debug file at `path`, which must be that of `program`.
template <class = void>
result<elf_file> open_debug_file(const elf_file& program, const std::string& path, const limits& bounds) {
  auto file = elf_file::open(path, bounds);
  if (!file || file->build_id().empty() || program.build_id().empty() || file->build_id() == program.build_id())
    return file;
  return fail(errc::wrong_binary,
              {"its build id is ", hex_string(file->build_id()), ", but ", program.name(), " has ",
               hex_string(program.build_id()), "; use the debug file of the same build"})
      .in_file(path);
}

/// Looks for the debug file of `program` where debuggers do: by build id under `root`, then by `.gnu_debuglink`.
/// Files of other builds are passed over.
template <class = void>
std::optional<elf_file> find_debug_file(elf_file& program, const limits& bounds,
                                        const std::string& root = system_debug_directory) {
  const std::string id = hex_string(program.build_id());
  std::vector<std::string> paths;
  if (!id.empty()) paths.push_back(path_by_build_id(root, program.build_id()));
  const result<byte_span> link = program.contents(".gnu_debuglink");
  cursor in(link ? *link : byte_span{}, program.order());
  const std::string name(in.c_string("debug link"));
  in.align(4, "debug link");
  const std::uint32_t checksum = in.u32("debug link");
  for (const std::string& beside : {directory_of(resolved(program.name())), directory_of(program.name())}) {
    if (in)
      paths.insert(paths.end(),
                   {beside + name, concat({beside, ".debug/", name}), concat({root, "/", beside, name})});
  }
  for (const std::string& path : paths) {
    if (!has_content(path)) continue;
    auto file = elf_file::open(path, bounds);
    if (!file || !dwarf_file<>::is_in(*file)) continue;
    if (id.empty() ? crc32(file->bytes()) == checksum : file->build_id() == program.build_id())
      return *std::move(file);
  }
  return std::nullopt;
}

/// Where the split DWARF of `program`, whose debug file is `debug`, is packaged unless the user says otherwise.
inline std::vector<std::string> package_paths(const std::string& program, const std::string& debug) {
  return {program + ".dwp", debug + ".dwp", resolved(program) + ".dwp"};
}

}  // namespace profcore::inline v1::binary::detail
