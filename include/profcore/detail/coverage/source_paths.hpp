#pragma once

// The paths in a mapping come from the machine that compiled, which may be of another kind than this one. So they
// are handled as text.

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/coverage/results.hpp"
#include "profcore/detail/io/files/paths.hpp"

namespace profcore::inline v1::coverage::detail {

constexpr bool is_separator(char c) noexcept { return c == '/' || c == '\\'; }

constexpr bool is_absolute(std::string_view path) noexcept {
  return path.starts_with('/') || path.starts_with("\\\\") ||
         (path.size() > 2 && path[1] == ':' && is_separator(path[2]));
}

/// Whether it starts with a drive or a server.
constexpr bool is_windows_path(std::string_view path) noexcept {
  return is_absolute(path) && !path.starts_with('/');
}

/// Without `.`, `..` and repeated slashes. A Windows path gets the kind of slash that it starts with throughout.
template <class = void>
std::string without_dots(std::string_view path) {
  const bool is_windows = is_windows_path(path);
  const std::size_t root = !is_absolute(path) ? 0 : !is_windows ? 1 : path.starts_with('\\') ? 2 : 3;
  const char slash = is_windows ? path[root - 1] : '/';
  std::string plain(path.substr(0, root));
  if (root == 3 && plain[0] >= 'a') plain[0] = static_cast<char>(plain[0] - 'a' + 'A');
  std::vector<std::size_t> removable;
  for (path.remove_prefix(root); !path.empty();) {
    const std::string_view part = path.substr(0, is_windows ? path.find_first_of("/\\") : path.find('/'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part.empty() || part == "." || (part == ".." && removable.empty() && root != 0)) continue;
    if (part == ".." && !removable.empty()) {
      plain.resize(removable.back());
      removable.pop_back();
      continue;
    }
    if (part != "..") removable.push_back(plain.size());
    if (plain.size() != root) plain += slash;
    plain += part;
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

constexpr bool is_same_character(char a, char b) noexcept { return a == b || (is_separator(a) && is_separator(b)); }

/// What follows `directory` in `path`, if `path` is that or lies in it.
constexpr std::optional<std::string_view> path_within(std::string_view directory, std::string_view path) noexcept {
  if (directory.empty() || path.size() < directory.size() ||
      !std::equal(directory.begin(), directory.end(), path.begin(), is_same_character))
    return std::nullopt;
  path.remove_prefix(directory.size());
  if (path.empty() || is_separator(directory.back())) return path;
  return is_separator(path.front()) ? std::optional(path.substr(1)) : std::nullopt;
}

/// Whether `tail` is `path`, or its last components. The two kinds of slash count as one.
constexpr bool ends_in_path(std::string_view path, std::string_view tail) noexcept {
  if (tail.empty() || tail.size() > path.size()) return false;
  const std::size_t start = path.size() - tail.size();
  return std::equal(tail.rbegin(), tail.rend(), path.rbegin(), is_same_character) &&
         (start == 0 || is_separator(path[start - 1]));
}

constexpr std::string_view base_name(std::string_view path) noexcept {
  return path.substr(path.find_last_of("/\\") + 1);
}

/// CMake builds its probes under `CMakeFiles`, and a target's objects under `CMakeFiles/TARGET.dir`. Autoconf
/// calls its own `conftest`, and does not remove the notes of all.
constexpr bool is_compiler_probe(std::string_view path) noexcept {
  if (base_name(path).starts_with("conftest.gc") || base_name(path).starts_with("a-conftest.gc")) return true;
  const auto take_part = [&] {
    const std::string_view part = path.substr(0, path.find_first_of("/\\"));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    return part;
  };
  while (!path.empty()) {
    const std::string_view part = take_part();
    if (part == "meson-private") return true;
    if (part == "CMakeFiles") return !take_part().ends_with(".dir");
  }
  return false;
}

/// Whether `place` is `operand` or lies in it, through any links.
template <class = void>
bool lies_in(const std::string& place, const std::string& operand) {
  return path_within(resolved(joined(current_directory(), operand)), resolved(place)).has_value();
}

template <class = void>
std::string with_prefix(const path_prefix& rule, std::string_view tail) {
  std::string rest(tail);
  if (is_windows_path(rule.from) && !is_windows_path(rule.to)) std::ranges::replace(rest, '\\', '/');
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
