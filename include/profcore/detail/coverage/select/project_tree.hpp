#pragma once

// What the files in a directory say of it: that it is a project's root, a build tree or a dependency.

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/detail/io/files/system.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
bool holds_any(std::string_view directory, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](auto name) { return os::status(concat({directory, "/", name})).exists; });
}

/// `directory`, which is absolute, or the nearest one above it that holds one of `names`.
template <class = void>
std::optional<std::string> nearest_with(std::string directory, std::initializer_list<std::string_view> names) {
  for (std::string below; directory != below; below = std::exchange(directory, joined(directory, ".."))) {
    if (holds_any(directory, names)) return directory;
  }
  return std::nullopt;
}

inline bool is_cargo_target(std::string_view directory) { return holds_any(directory, {".rustc_info.json"}); }

/// One of CMake, Meson, Autoconf or cargo, unless it has its own build files, as after a build among the sources.
template <class = void>
bool is_build_tree(std::string_view directory) {
  return holds_any(directory, {"CMakeCache.txt", "meson-private", "config.status", ".rustc_info.json"}) &&
         !holds_any(directory, {"CMakeLists.txt", "configure"});
}

/// Whether a package manager or a build system has put it there.
template <class = void>
bool is_fetched(std::string_view directory) {
  constexpr std::string_view names[] = {"_deps", "vcpkg_installed", ".conan", ".conan2", ".cargo", "node_modules"};
  return std::ranges::count(names, base_name(directory)) != 0 ||
         holds_any(directory, {".cargo-checksum.json", ".cargo-ok", ".meson-subproject-wrap-hash.txt"});
}

/// The rest of the first line of a file that starts with `key`, if it has one.
template <class = void>
PROFCORE_DETAIL_COLD std::optional<std::string> setting_in(const std::string& path, std::string_view key) {
  if (!os::status(path).is_regular) return std::nullopt;
  const result<mapped_file> file = mapped_file::open(path);
  for (std::string_view text = file ? as_text(file->bytes()) : ""; !text.empty();) {
    const std::string_view line = take_until(text, '\n');
    if (line.starts_with(key)) return std::string(trim_right(line.substr(key.size())));
  }
  return std::nullopt;
}

/// Where the sources of a build tree of CMake, Meson or Autoconf are, if they still are.
template <class = void>
PROFCORE_DETAIL_COLD std::optional<std::string> sources_of_build(const std::string& tree) {
  std::optional<std::string> home = setting_in(tree + "/CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL=");
  if (!home) home = setting_in(tree + "/meson-logs/meson-log.txt", "Source dir: ");
  if (!home) {
    home = setting_in(tree + "/config.status", "srcdir='");
    if (!home || !home->ends_with('\'')) return std::nullopt;
    home->pop_back();
    if (!is_absolute(*home)) home->insert(0, tree + "/");
  }
  return os::status(*home).is_directory ? std::optional(resolved(*home)) : std::nullopt;
}

/// The configurations that a build tree of CMake holds side by side. Most hold one, and then it has no name.
template <class = void>
PROFCORE_DETAIL_COLD std::vector<std::string> configurations_of(const std::string& tree) {
  const std::string cache = tree + "/CMakeCache.txt";
  const std::string generator = setting_in(cache, "CMAKE_GENERATOR:INTERNAL=").value_or("");
  if (generator != "Ninja Multi-Config" && generator != "Xcode") return {};
  const std::string setting = setting_in(cache, "CMAKE_CONFIGURATION_TYPES:").value_or("");
  std::string_view rest = setting;
  take_until(rest, '=');
  std::vector<std::string> names;
  while (!rest.empty()) names.emplace_back(take_until(rest, ';'));
  return names;
}

/// A workspace has the one lock file of its packages, once cargo has run.
template <class = void>
PROFCORE_DETAIL_COLD std::optional<std::string> cargo_root_above(const std::string& directory) {
  std::optional<std::string> package = nearest_with(directory, {"Cargo.toml"});
  if (!package) return package;
  for (std::string above = *package, below; above != below; below = std::exchange(above, joined(above, ".."))) {
    if (holds_any(above, {"Cargo.lock"}) || setting_in(above + "/Cargo.toml", "[workspace")) return above;
  }
  return package;
}

template <class = void>
PROFCORE_DETAIL_COLD std::string root_above(const std::string& directory) {
  std::string start = directory;
  if (const auto tree = nearest_with(start, {"CMakeCache.txt", "meson-private", "config.status"}))
    start = sources_of_build(*tree).value_or(start);
  if (std::optional<std::string> marked = nearest_with(start, {".profcore", ".git"})) return *std::move(marked);
  return cargo_root_above(start).value_or(start);
}

}  // namespace profcore::inline v1::coverage::detail
