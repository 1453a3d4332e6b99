#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/project.hpp"

namespace profcore::inline v1::coverage::detail {

/// Finds the mapped files that a user's path means, each in logarithmic time.
template <class = void>
class file_finder {
 public:
  explicit file_finder(const project<>& all) : all_(all), directory_(current_directory()) {
    for (std::uint32_t index = 0; index < all.files.size(); ++index) {
      const source_file& each = all.files[index];
      if (!each.is_mapped) continue;
      add(without_dots(each.path), index);
      add(place_of(index), index);
      for (const std::string_view path : each.other_paths) add(std::string(path), index);
    }
    stable_sort_by(by_start_, std::less<>());
    stable_sort_by(by_end_, std::less<>());
  }

  /// Those at or under `path`, by what is reported or by where they lie, in order of path.
  PROFCORE_DETAIL_COLD std::vector<std::uint32_t> under(const std::string& path) {
    std::vector<std::uint32_t> found;
    collect(by_start_, without_dots(path), found);
    collect(by_start_, joined(directory_, path), found);
    // A symbolic link may be on the way to either.
    if (const file_status status = os::status(path); status.is_directory || (status.exists && found.empty()))
      collect(by_real_place(), resolved(joined(directory_, path)), found);
    return distinct(std::move(found), [&](std::uint32_t a, std::uint32_t b) { return path_of(a) < path_of(b); });
  }

  /// The file at `path`, or else all whose paths end in it, the shortest first.
  PROFCORE_DETAIL_COLD std::vector<std::uint32_t> ending_in(const std::string& path) const {
    if (const std::uint32_t same = all_.files.find_on_disk(path); same != no_index && all_.files[same].is_mapped)
      return {same};
    std::vector<std::uint32_t> found;
    collect(by_end_, reversed(joined(directory_, path)), found);
    if (found.empty()) collect(by_end_, reversed(without_dots(path)), found);
    return distinct(std::move(found), [&](std::uint32_t a, std::uint32_t b) {
      return std::pair(path_of(a).size(), path_of(a)) < std::pair(path_of(b).size(), path_of(b));
    });
  }

  /// Whether the file lies under the current directory, where `path` names another.
  PROFCORE_DETAIL_COLD bool is_namesake(std::uint32_t index, const std::string& path) const {
    std::error_code ignored;
    return path_within(directory_, place_of(index)) && os::status(path).is_regular &&
           all_.files[index].has_source &&
           !std::filesystem::equivalent(to_path(path), to_path(place_of(index)), ignored);
  }

 private:
  using entry = std::pair<std::string, std::uint32_t>;

  std::string_view path_of(std::uint32_t index) const noexcept { return all_.files[index].path; }
  std::string place_of(std::uint32_t index) const { return joined(directory_, all_.files[index].local_path); }
  static std::string reversed(const std::string& path) { return {path.rbegin(), path.rend()}; }

  /// It ends in a slash, so that a prefix is always whole components.
  static std::string key_of(std::string path) {
    std::ranges::replace(path, '\\', '/');
    return path.ends_with('/') ? path : path + '/';
  }

  void add(const std::string& path, std::uint32_t index) {
    by_start_.emplace_back(key_of(path), index);
    by_end_.emplace_back(key_of(reversed(path)), index);
  }

  PROFCORE_DETAIL_COLD const std::vector<entry>& by_real_place() {
    if (!by_real_place_.empty()) return by_real_place_;
    for (std::uint32_t index = 0; index < all_.files.size(); ++index) {
      if (all_.files[index].is_mapped && all_.files[index].has_source)
        by_real_place_.emplace_back(key_of(resolved(place_of(index))), index);
    }
    stable_sort_by(by_real_place_, std::less<>());
    return by_real_place_;
  }

  static void collect(const std::vector<entry>& sorted, const std::string& path,
                      std::vector<std::uint32_t>& found) {
    if (path.empty()) return;
    const entry first{key_of(path), 0};
    for (auto next = std::lower_bound(sorted.begin(), sorted.end(), first);
         next != sorted.end() && next->first.starts_with(first.first); ++next)
      found.push_back(next->second);
  }

  static std::vector<std::uint32_t> distinct(std::vector<std::uint32_t> files,
                                             function_ref<bool(std::uint32_t, std::uint32_t)> less) {
    stable_sort_by(files, less);
    files.erase(std::unique(files.begin(), files.end()), files.end());
    return files;
  }

  const project<>& all_;
  std::string directory_;
  std::vector<entry> by_start_, by_end_, by_real_place_;
};

}  // namespace profcore::inline v1::coverage::detail
