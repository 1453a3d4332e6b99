#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/coverage/select/file_finder.hpp"

namespace profcore::inline v1::coverage::detail {

/// Takes some lines of a file, and says whether any of them holds code.
using line_taker = function_ref<bool(std::uint32_t file, const line_set& lines)>;

/// Hands over each of `lines`, and then those that the patch adds. The files must have been chosen.
template <class = void>
PROFCORE_DETAIL_COLD result<void> take_asked_lines(const project<>& all, std::span<const source_line> lines,
                                                   line_taker take) {
  const file_finder<> finder(all);
  for (const source_line& wanted : lines) {
    std::vector<std::uint32_t> files = finder.ending_in(wanted.path);
    std::erase_if(files, [&](std::uint32_t index) { return !all.files[index].is_wanted; });
    if (files.empty()) return fail(errc::not_found, {"no binary has code from this file"}).in_file(wanted.path);
    if (files.size() > 1) {
      return fail(errc::invalid_argument,
                  {"this could be ", all.files[files[0]].path, " or ", all.files[files[1]].path})
          .in_file(wanted.path);
    }
    if (all.files[files[0]].excluded.contains(wanted.line)) {
      return fail(errc::not_found, at_line(wanted.line),
                  {"a marker excludes this line; ", remedy::coverage_obey_markers, " can turn that off"})
          .in_file(wanted.path);
    }
    if (!take(files[0], {{{wanted.line, wanted.line}}}))
      return fail(errc::not_found, at_line(wanted.line), {"this line holds no code"}).in_file(wanted.path);
  }
  for (const std::uint32_t index : all.reported) {
    if (all.has_patch) take(index, all.files[index].added);
  }
  return {};
}

}  // namespace profcore::inline v1::coverage::detail
