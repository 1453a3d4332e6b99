#pragma once

// The programs and notes under a directory, by the build that they are of.

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/coverage/select/project_tree.hpp"
#include "profcore/detail/coverage/source/llvm/run_owners.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"

namespace profcore::inline v1::coverage::detail::run {

/// A file with a coverage mapping.
struct found_binary {
  std::string path;
  std::string build_id = {};
  bool is_linked = false;
  bool has_run = false;
  /// cargo keeps the test programs of every earlier configuration, so only a run shows that one is current.
  bool counts_only_if_run = false;
};

/// A build tree, or what an operand has outside of any.
struct found_build {
  std::string directory;
  bool is_operand = false, is_cargo = false;
  std::vector<found_binary> binaries = {};
  std::vector<std::string> notes = {};
};

template <class = void>
class build_finder {
 public:
  explicit build_finder(const limits& bounds) : bounds_(bounds) {}

  std::vector<found_build> builds;

  /// Returns whether it holds a build. Objects and notes that all lie beside their sources are only a part of one.
  bool add(const std::string& directory) {
    has_any_ = has_more_than_parts_ = false;
    builds.push_back({directory, true, is_cargo_target(directory)});
    walk(directory, builds.size() - 1, is_build_tree(directory));
    return is_build_tree(directory) || has_more_than_parts_ ||
           (has_any_ && lies_in(current_directory(), directory));
  }

  /// Returns whether no directory has given that file, and no earlier call.
  bool is_new(const std::string& path) { return known_.insert(resolved(path)).second; }

 private:
  /// Links to directories are not followed: they lead out of the project, or to what is found anyway.
  void walk(const std::string& directory, std::size_t build, bool is_in_tree) {
    namespace fs = std::filesystem;
    std::vector<std::string> files, directories;
    std::error_code error, ignored;
    for (fs::directory_iterator next(to_path(directory), error); !error && next != end(next);
         next.increment(error)) {
      if (next->is_symlink(ignored)) continue;
      (next->is_directory(ignored) ? directories : files).push_back(from_path(next->path()));
    }
    std::sort(files.begin(), files.end());
    std::sort(directories.begin(), directories.end());
    std::set<std::string_view> units;
    for (const std::string& path : files) {
      if (is_translation_unit(path)) units.insert({path, without_suffix(path)});
    }
    for (const std::string& path : files) {
      if (!add_file(path, directory, builds[build])) continue;
      const bool is_beside_source = has_extension(path, {".o", ".gcno"}) && units.contains(without_suffix(path));
      has_any_ = true;
      has_more_than_parts_ = has_more_than_parts_ || is_in_tree || !(is_beside_source || path.ends_with(".a"));
    }
    for (const std::string& path : directories) {
      const std::string_view name = base_name(path);
      if (name == ".git" || name == "node_modules" ||
          (builds[build].is_cargo && (name == "incremental" || name == ".fingerprint")))
        continue;
      const bool is_another = is_cargo_target(path) || (!is_in_tree && is_build_tree(path));
      if (is_another) builds.push_back({path, false, is_cargo_target(path)});
      walk(path, is_another ? builds.size() - 1 : build, is_in_tree || is_another);
    }
  }

  static std::string_view without_suffix(std::string_view path) { return path.substr(0, path.rfind('.')); }

  /// Returns whether it is notes or has a mapping.
  bool add_file(const std::string& path, const std::string& directory, found_build& build) {
    if (is_compiler_probe(path)) return false;
    if (path.ends_with(".gcno")) {
      if (is_new(path)) build.notes.push_back(path);
      return true;
    }
    const bool is_part = has_extension(path, {".o", ".obj", ".a"});
    if (build.is_cargo && (is_part || path.ends_with(".rlib") || base_name(path).starts_with("build_script_") ||
                           base_name(path).starts_with("build-script-")))
      return false;
    if (!is_part && !may_be_program(path)) return false;
    found_binary binary{path};
    bool is_mapped = false;
    // What can't be read is likelier a test's input than a program. If it ran, its profile is in the account.
    revisit_binary({path}, bounds_, [&](const object_file& object) {
      is_mapped = is_mapped || has_mapping(object);
      binary.is_linked = object.is_linked;
      binary.build_id = object.build_id;
    });
    if (!is_mapped || !is_new(path)) return is_mapped;
    binary.counts_only_if_run = build.is_cargo && !holds_any(directory, {".cargo-lock"});
    build.binaries.push_back(std::move(binary));
    return true;
  }

  static bool may_be_program(const std::string& path) {
    namespace fs = std::filesystem;
    if (is_translation_unit(path) || is_header(path)) return false;
    std::error_code ignored;
    return base_name(path).find(".so") != std::string_view::npos ||
           has_extension(path, {".dylib", ".dll", ".exe", ".wasm"}) ||
           (fs::status(to_path(path), ignored).permissions() & fs::perms::owner_exec) != fs::perms::none;
  }

  const limits& bounds_;
  std::set<std::string> known_;
  bool has_any_ = false, has_more_than_parts_ = false;  // Of the latest operand.
};

}  // namespace profcore::inline v1::coverage::detail::run
