#pragma once

// The paths in a mapping come from the machine that compiled, which may be of another kind than this one. So they
// are handled as text.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/coverage/results.hpp"
#include "profcore/detail/io/paths.hpp"

namespace profcore::inline v1::coverage::detail {

constexpr bool is_separator(char c) noexcept { return c == '/' || c == '\\'; }

constexpr bool is_absolute(std::string_view path) noexcept {
  return path.starts_with('/') || path.starts_with("\\\\") ||
         (path.size() > 2 && path[1] == ':' && is_separator(path[2]));
}

/// Without `.`, `..` and repeated slashes.
template <class = void>
std::string without_dots(std::string_view path) {
  std::string plain = path.starts_with('/') ? "/" : "";
  std::vector<std::size_t> removable;
  const bool has_root = !plain.empty();
  while (!path.empty()) {
    const std::string_view part = take_until(path, '/');
    if (part.empty() || part == "." || (part == ".." && removable.empty() && has_root)) continue;
    if (part == ".." && !removable.empty()) {
      plain.resize(removable.back());
      removable.pop_back();
      continue;
    }
    if (part != "..") removable.push_back(plain.size());
    plain.append(plain.empty() || plain == "/" ? "" : "/").append(part);
  }
  return plain;
}

template <class = void>
std::string joined(std::string_view directory, std::string_view path) {
  return without_dots(is_absolute(path) || directory.empty() ? std::string(path) : concat({directory, "/", path}));
}

template <class = void>
std::string current_directory() {
  std::error_code ignored;
  return from_path(std::filesystem::current_path(ignored));
}

/// What follows `directory` in `path`, if `path` is that or lies in it.
constexpr std::optional<std::string_view> path_within(std::string_view directory, std::string_view path) noexcept {
  if (directory.empty() || !path.starts_with(directory)) return std::nullopt;
  path.remove_prefix(directory.size());
  if (path.empty() || is_separator(directory.back())) return path;
  return is_separator(path.front()) ? std::optional(path.substr(1)) : std::nullopt;
}

/// Whether `tail` is `path`, or its last components. The two kinds of slash count as one.
constexpr bool ends_in_path(std::string_view path, std::string_view tail) noexcept {
  if (tail.empty() || tail.size() > path.size()) return false;
  const std::size_t start = path.size() - tail.size();
  for (std::size_t i = 0; i < tail.size(); ++i) {
    if (path[start + i] != tail[i] && !(is_separator(path[start + i]) && is_separator(tail[i]))) return false;
  }
  return start == 0 || is_separator(path[start - 1]);
}

constexpr std::string_view base_name(std::string_view path) noexcept {
  return path.substr(path.find_last_of("/\\") + 1);
}

/// The length of the directories that all `paths` start with.
template <class = void>
std::size_t common_directory_size(const std::vector<std::string_view>& paths) {
  if (paths.empty()) return 0;
  std::string_view common = paths.front();
  for (const std::string_view path : paths) {
    while (!path.starts_with(common)) common.remove_suffix(1);
  }
  return common.find_last_of("/\\") + 1;
}

template <class = void>
std::string with_prefix(const path_prefix& rule, std::string_view rest) {
  const bool needs_slash = !rule.to.empty() && !is_separator(rule.to.back()) && !rest.empty();
  return concat({rule.to, needs_slash ? "/" : "", rest});
}

/// Applies the longest of `rules` that matches.
template <class = void>
std::string map_prefix(const std::vector<path_prefix>& rules, std::string_view path) {
  const path_prefix* best = nullptr;
  for (const path_prefix& rule : rules) {
    if (path_within(rule.from, path) && (best == nullptr || rule.from.size() >= best->from.size())) best = &rule;
  }
  return best == nullptr ? std::string(path) : without_dots(with_prefix(*best, *path_within(best->from, path)));
}

/// Applies the first of `rules` that matches. An empty `from` matches every relative path.
template <class = void>
std::string locate(const std::vector<path_prefix>& rules, std::string_view path) {
  const std::string plain = without_dots(path);
  for (const path_prefix& rule : rules) {
    const std::string from = without_dots(rule.from);
    if (from.empty() && !is_absolute(plain)) return with_prefix(rule, plain);
    if (const auto rest = path_within(from, plain)) return with_prefix(rule, *rest);
  }
  return std::string(path);
}

}  // namespace profcore::inline v1::coverage::detail
