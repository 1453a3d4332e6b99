#pragma once

// SonarQube's generic coverage report, and GitHub's annotations.

#include <string>
#include <string_view>

#include "profcore/core/printable.hpp"
#include "profcore/detail/coverage/percent.hpp"
#include "profcore/detail/coverage/write/xml_lines.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
result<void> write_sonarqube(const project<>& all, output& out, const write_options& options,
                             executor_ref threads) {
  const path_origin<> origin = origin_for(all, options);
  out.put("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<coverage version=\"1\">\n");
  PROFCORE_DETAIL_TRY(write_each_file(all, all.reported, threads, out, [&](std::size_t i, output& to) {
    const file whole = build_file(all, all.reported[i], {.lines = true, .records = true, .ignores_regions = true});
    to.put("<file");
    put_xml_attribute(to, "path", path_from(origin, all, all.files[all.reported[i]]));
    to.put(">\n");
    for (const line_with_arms& each : lines_with_arms(whole)) {
      put_all(to, {"<lineToCover lineNumber=\"", each.number, "\" covered=\"", each.count != 0 ? "true" : "false"});
      if (each.arms.total != 0 && !options.exports.skip_branches)
        put_all(to, {"\" branchesToCover=\"", each.arms.total, "\" coveredBranches=\"", each.arms.covered});
      to.put("\"/>\n");
    }
    to.put("</file>\n");
    return result<void>{};
  }));
  out.put("</coverage>\n");
  return {};
}

/// A value in a workflow command, in which these bytes would end it or start another.
template <class = void>
std::string annotation_property(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const std::size_t at = std::string_view("%\r\n:,").find(c);
    safe += at == std::string_view::npos ? std::string_view(&c, 1)
                                         : std::string_view("%25%0D%0A%3A%2C").substr(3 * at, 3);
  }
  return printable(safe);
}

template <class = void>
result<void> write_annotations(const project<>& all, output& out, const write_options& options,
                               executor_ref threads) {
  const path_origin<> origin = origin_for(all, options);
  return write_each_file(all, all.reported, threads, out, [&](std::size_t i, output& to) {
    const source_file& source = all.files[all.reported[i]];
    std::string path = path_from(origin, all, source);
    // GitHub's paths start at the root of the repository, as a patch's do. The project may be a part of that.
    if (source.change && ends_in_path(source.change->path, path) && ends_in_path(source.path, source.change->path))
      path = source.change->path;
    for (const line_range& lines : missed_lines(build_file(all, all.reported[i], {.lines = true}))) {
      put_all(to, {"::warning file=", annotation_property(path), ",line=", lines.first, ",endLine=", lines.last,
                   ",title=Not covered::", lines.first == lines.last ? "Line " : "Lines ", range_text(lines),
                   " never ran.\n"});
    }
    return result<void>{};
  });
}

}  // namespace profcore::inline v1::coverage::detail
