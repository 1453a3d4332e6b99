#pragma once

// Whether what a patch adds to a source was compiled. This decodes the file's mappings once more.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/coverage/select/source_outline.hpp"

namespace profcore::inline v1::coverage::detail {

/// Each is a line, or `no_index`.
struct uncompiled_lines {
  std::uint32_t changed = no_index;   // The first that no longer fits what was compiled.
  std::uint32_t unmapped = no_index;  // The first of a function that no binary has.
};

template <class = void>
uncompiled_lines find_uncompiled(const project<>& all, const source_file& file, const source_text<>& text) {
  const std::vector<std::uint32_t>& added = file.change->added;
  if (file.version == source_version::outdated) return {.changed = added.front()};
  uncompiled_lines found;
  std::vector<line_range> stretches;
  for (const indexed_item& where : file.items) {
    compiled_code code;
    const coverage::file records =
        all.readers[where.reader](where.item, {.lines = true, .ignores_names = true}, code);
    for (const line& each : records.lines) stretches.push_back({each.number, each.number});
    if (code.file == no_index) continue;
    for (const body& each : code.bodies) {
      const shape& form = *each.shape;
      for (const mapped_region& region : form.regions) {
        if (form.views[region.view].file != code.file) continue;
        stretches.push_back({region.range.begin.line, region.range.end.line});
        if (file.version == source_version::unknown && region.view == form.main_view && region.is_branch() &&
            region.range.begin < region.range.end && !fits_text(text, region.range))
          found.changed = std::min(found.changed, form.range.begin.line);
      }
    }
  }
  if (is_header(file.path) || is_translation_unit(file.path))
    found.unmapped =
        first_in_unmapped_body(source_outline<>(text), added, lines_of(std::move(stretches)), file.excluded);
  return found;
}

}  // namespace profcore::inline v1::coverage::detail
