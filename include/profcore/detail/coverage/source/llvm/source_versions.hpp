#pragma once

// What the binaries show of the texts that were compiled. A mapping has no checksum, but DWARF 5 does.

#include <algorithm>
#include <cstdint>
#include <filesystem>

#include "profcore/detail/coverage/source/llvm/binary_reader.hpp"
#include "profcore/detail/dwarf/file_names.hpp"

namespace profcore::inline v1::coverage::detail {

/// Coverage does not depend on debug information, so what can't be read of it shows nothing.
template <class = void>
void note_checksums(project<>& all, const object_file& object) {
  using namespace binary::detail;
  if (object.format != container::elf || !object.is_linked) return;
  result<elf_file> elf = elf_file::parse(object.bytes, object.name, all.bounds);
  if (!elf) return;
  dwarf_context context;
  context.limits = all.bounds;
  const dwarf_file<> dwarf(*elf, context, false);
  for (dwarf_cursor tables = dwarf.at(dwarf_section::line, 0); dwarf.ok() && !tables.at_end();) {
    const file_names<> listed(dwarf, tables);
    for (std::size_t i = 0; dwarf.ok() && i < listed.size(); ++i) {
      if (listed.checksum(i).empty()) continue;
      const std::uint32_t file = all.files.find_recorded(joined(listed.directory(), listed[i]));
      if (file != no_index)
        all.files[file].checksums.insert(profcore::detail::load<std::uint64_t>(listed.checksum(i).data()));
    }
  }
}

/// Sets `source_file::checksums` and `project::built_at`, from the binaries that count.
template <class = void>
void note_source_versions(project<>& all, const catalog<>& found) {
  std::uint32_t last_input = no_index;
  for (std::size_t i = 0; i < found.binaries.size(); ++i) {
    const binary_input& input = found.inputs[found.binaries[i].input];
    if (all.account.binaries[i].fate == binary_fate::earlier_build || !can_read_again(input) ||
        std::exchange(last_input, found.binaries[i].input) == found.binaries[i].input)
      continue;
    if (input.bytes.empty()) all.built_at = std::max(all.built_at, written_at(input.path));
    // It has been read once without a fault.
    static_cast<void>(visit_binary(input, all.bounds, {}, [&](const object_file& object) {
      note_checksums(all, object);
      return result<void>{};
    }));
  }
}

}  // namespace profcore::inline v1::coverage::detail
