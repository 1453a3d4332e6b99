#pragma once

// Whether a source has changed since it was compiled. Each test gives the first line that shows it, or `no_index`.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/md5.hpp"
#include "profcore/detail/coverage/ordering.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"

namespace profcore::inline v1::coverage::detail {

/// A function with a condition that does not start and end at a token.
template <class = void>
std::uint32_t first_with_misfit_branch(const project<>& all, const source_file& file, const source_text<>& text) {
  const auto is_misfit = [&](const mapped_region& each) {
    return each.is_branch() && each.range.begin < each.range.end && !fits_text(text, each.range);
  };
  std::uint32_t first = no_index;
  for (const indexed_item& where : file.items) {
    compiled_code code;
    all.readers[where.reader](where.item, {.ignores_names = true}, code);
    for (const body& each : code.bodies) {
      const shape& form = *each.shape;
      if (form.main_file() != code.file) continue;
      const std::span<const mapped_region> regions = form.regions_of(form.views[form.main_view]);
      if (std::any_of(regions.begin(), regions.end(), is_misfit)) first = std::min(first, form.range.begin.line);
    }
  }
  return first;
}

/// A statement that the patch adds outside all functions.
template <class = void>
std::uint32_t first_unmapped_statement(const source_file& file, const source_text<>& text,
                                       std::vector<source_range> functions) {
  stable_sort_by(functions, is_outer_first);
  line_set mapped;
  for (const source_range& each : functions) mapped.append({each.begin.line, each.end.line});
  const line_set code = lines_with_code(text);
  const std::vector<std::uint32_t>& added = file.change->added;
  const auto found = std::find_if(added.begin(), added.end(), [&](std::uint32_t line) {
    return !mapped.contains(line) && code.contains(line) && !file.excluded.contains(line) &&
           is_statement(text, line);
  });
  return found != added.end() ? *found : no_index;
}

/// These tests cost more than that of the functions' ends, so they are for the files that a patch adds lines to.
template <class = void>
std::uint32_t first_uncompiled_change(const project<>& all, const source_file& file, const source_text<>& text,
                                      const std::vector<source_range>& functions) {
  if (!file.checksums.empty()) {
    const bool is_current = file.checksums.size() == 1 && file.checksums.contains(md5(text.text()).low());
    return is_current ? no_index : file.change->added.front();
  }
  if (functions.empty()) return no_index;
  if (const std::uint32_t line = first_with_misfit_branch(all, file, text); line != no_index) return line;
  // Templates that nothing uses and code under a false `#if` have no mapping either, so the times must agree.
  const bool is_newer = all.built_at && written_at(file.local_path) > all.built_at;
  return is_newer ? first_unmapped_statement(file, text, functions) : no_index;
}

}  // namespace profcore::inline v1::coverage::detail
