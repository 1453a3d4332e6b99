#pragma once

// Which files a patch is about.

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "profcore/detail/coverage/select/file_finder.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"

namespace profcore::inline v1::coverage::detail {

/// A source that is not where it was compiled is the changed file whose path it ends in, if it alone does and no
/// longer end of its path is in the checkout.
template <class = void>
PROFCORE_DETAIL_COLD void find_moved_sources(project<>& all, const patch& changes) {
  std::multimap<std::string_view, std::uint32_t> missing;
  for (std::uint32_t i = 0; !changes.root.empty() && i < all.files.size(); ++i) {
    if (!all.files[i].has_source) missing.emplace(base_name(all.files[i].path), i);
  }
  for (const changed_file& change : changes.files) {
    std::vector<std::uint32_t> found;
    for (auto [next, end] = missing.equal_range(base_name(change.path)); next != end; ++next) {
      const std::string_view path = all.files[next->second].path;
      bool is_meant = ends_in_path(path, change.path);
      for (std::size_t at = 1; is_meant && at + change.path.size() < path.size(); ++at)
        is_meant = !is_separator(path[at - 1]) || !os::status(joined(changes.root, path.substr(at))).exists;
      if (is_meant) found.push_back(next->second);
    }
    if (found.size() == 1) all.files.relocate(found.front(), joined(changes.root, change.path));
  }
}

/// The mapped file that `change` is of, or `no_index`. One added line tells files of one name apart.
template <class = void>
PROFCORE_DETAIL_COLD result<std::uint32_t> find_changed_file(const project<>& all, const file_finder<>& finder,
                                                             const changed_file& change, const std::string& root) {
  if (!root.empty()) {
    const std::uint32_t same = all.files.find_on_disk(joined(root, change.path));
    if (same != no_index && all.files[same].is_mapped) return same;
  }
  const source_text<> original = root.empty() || !is_header(change.path)
                                     ? source_text<>()
                                     : source_text<>(joined(root, change.path), all.bounds);
  // A build may use a copy of a header, as one that is laid out as it will be installed.
  for (const std::uint32_t index :
       original.content ? finder.ending_in(std::string(base_name(change.path))) : std::vector<std::uint32_t>()) {
    if (!all.files[index].change && source_text<>(all.files[index], all.bounds).text() == original.text())
      return index;
  }
  if (change.is_untracked && !root.empty()) return no_index;
  std::vector<std::uint32_t> found = finder.ending_in(change.path);
  std::erase_if(found, [&](std::uint32_t index) {
    const source_file& other = all.files[index];
    return !root.empty() && other.has_source && path_within(resolved(root), resolved(other.local_path));
  });
  // `diff -ur old new` starts each path with a directory of its own.
  const std::string_view tail = std::string_view(change.path).substr(change.path.find('/') + 1);
  const bool is_guess = found.empty() && root.empty() && tail.size() != change.path.size();
  if (is_guess) found = finder.ending_in(std::string(tail));
  if (found.empty()) return no_index;
  const auto has_sample = [&](std::uint32_t index) {
    return trim(source_text<>(all.files[index], all.bounds).line(change.sample_line)) == trim(change.sample_text);
  };
  // A file here that is none of them is the one that the patch means.
  const bool is_here = !is_guess && root.empty() && os::status(change.path).is_regular;
  if (is_here) std::erase_if(found, [&](std::uint32_t index) { return finder.is_namesake(index, change.path); });
  if (found.empty()) return no_index;
  if (change.sample_line != 0) {
    if (const auto best = std::ranges::find_if(found, has_sample); best != found.end()) return *best;
  }
  const source_file& first = all.files[found.front()];
  const bool has_own_directory = !change.old_path.empty() && change.old_path != change.path;
  if ((is_guess && !has_own_directory && !change.is_hidden) || first.change) return no_index;
  if (change.sample_line == 0 || !first.is_wanted || (!first.has_source && found.size() == 1)) return found.front();
  if (!first.has_source) {
    return fail(errc::invalid_argument,
                {"the patch's ", quoted{change.path}, " could be this or ", all.files[found[1]].path, "; ",
                 remedy::coverage_source_locations, " says where sources are now"})
        .in_file(first.path);
  }
  // Under a known root it is another file of the same name, and otherwise `check_patch_fits` refuses it.
  return root.empty() ? found.front() : no_index;
}

template <class = void>
std::vector<std::uint32_t> added_lines(const changed_file& change, const source_text<>& text) {
  if (!change.is_untracked) return change.added;
  std::vector<std::uint32_t> all(text.lines.size());
  std::iota(all.begin(), all.end(), std::uint32_t{1});
  return all;
}

/// Line numbers mean something only in the version that the patch leads to.
template <class = void>
result<void> check_patch_fits(const changed_file& change, const source_text<>& text) {
  const auto check = [&](std::uint32_t number, std::string_view shown) -> result<void> {
    if (!text.content || (number <= text.lines.size() && trim(text.line(number)) == trim(shown))) return {};
    return fail(
        errc::stale, at_line(number),
        {"this line differs from the one that the patch has in ", quoted{change.path},
         "; make the patch from the sources that were built, and as one diff if a series leaves out a merge"});
  };
  if (change.sample_line != 0) PROFCORE_DETAIL_TRY(check(change.sample_line, change.sample_text));
  for (const shown_line& each : change.shown) PROFCORE_DETAIL_TRY(check(each.number, each.text));
  return {};
}

}  // namespace profcore::inline v1::coverage::detail
