#pragma once

// What the two XML formats share. Both have a record for each line, with the sum of its branches.

#include <string>
#include <string_view>
#include <vector>

#include "profcore/coverage/write.hpp"
#include "profcore/detail/coverage/write/each_file.hpp"
#include "profcore/detail/text/escape.hpp"

namespace profcore::inline v1::coverage::detail {

struct line_with_arms : line {
  figure arms = {};
};

template <class = void>
std::vector<line_with_arms> lines_with_arms(const file& whole) {
  std::vector<line_with_arms> lines;
  auto next = whole.branches.begin();
  for (const line& each : whole.lines) {
    lines.push_back({each});
    for (; next != whole.branches.end() && next->line <= each.number; ++next) lines.back().arms += figure_of(*next);
  }
  return lines;
}

template <class = void>
void put_xml_attribute(byte_buffer& out, std::string_view name, std::string_view value) {
  put_all(out, {" ", name, "=\""});
  put_markup_text(out, value);
  out.put('"');
}

/// Where the paths of a service's report start.
template <class = void>
path_origin<> origin_for(const project<>& all, const write_options& options) {
  return path_origin<>(options.source_root.empty() ? all.scope.root() : options.source_root);
}

template <class = void>
std::string path_from(const path_origin<>& origin, const project<>& all, const source_file& source) {
  if (origin.directory == all.scope.root() && all.has_root) return std::string(source.shown_path);
  return origin.within(source.path).value_or(std::string(source.path));
}

}  // namespace profcore::inline v1::coverage::detail
