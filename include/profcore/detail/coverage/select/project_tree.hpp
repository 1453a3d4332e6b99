#pragma once

// What the files in a directory say of it: that it is a project's root, a build tree or a dependency.

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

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

/// Where the sources of a CMake build tree are, if they still are.
template <class = void>
PROFCORE_DETAIL_COLD std::optional<std::string> sources_of_build(const std::string& tree) {
  constexpr std::string_view key = "\nCMAKE_HOME_DIRECTORY:INTERNAL=";
  const std::string path = tree + "/CMakeCache.txt";
  if (!os::status(path).is_regular) return std::nullopt;
  const result<mapped_file> cache = mapped_file::open(path);
  std::string_view text = cache ? as_text(cache->bytes()) : "";
  const std::size_t at = text.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(at + key.size());
  const std::string home(trim_right(take_until(text, '\n')));
  return os::status(home).is_directory ? std::optional(resolved(home)) : std::nullopt;
}

/// A workspace has the one lock file of its packages.
template <class = void>
PROFCORE_DETAIL_COLD std::optional<std::string> cargo_root_above(const std::string& directory) {
  const std::optional<std::string> package = nearest_with(directory, {"Cargo.toml"});
  return package ? nearest_with(*package, {"Cargo.lock"}).value_or(*package) : package;
}

template <class = void>
PROFCORE_DETAIL_COLD std::string root_above(const std::string& directory) {
  std::string start = directory;
  if (const std::optional<std::string> tree = nearest_with(start, {"CMakeCache.txt"})) {
    const std::optional<std::string> home = sources_of_build(*tree);
    if (home && is_build_tree(*tree)) start = *home;
  }
  if (std::optional<std::string> marked = nearest_with(start, {".profcore", ".git"})) return *std::move(marked);
  return cargo_root_above(start).value_or(start);
}

}  // namespace profcore::inline v1::coverage::detail
