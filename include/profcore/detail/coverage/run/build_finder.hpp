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

  /// Returns whether it holds anything.
  bool add(const std::string& directory) {
    const std::size_t before = found_;
    builds.push_back({directory, true, is_cargo_target(directory)});
    walk(directory, builds.size() - 1, is_build_tree(directory));
    return found_ != before;
  }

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
    for (const std::string& path : files) add_file(path, directory, builds[build]);
    for (const std::string& path : directories) {
      const std::string_view name = base_name(path);
      if (name == ".git" || name == "node_modules" ||
          (builds[build].is_cargo && (name == "incremental" || name == ".fingerprint")))
        continue;
      const bool is_new = is_cargo_target(path) || (!is_in_tree && is_build_tree(path));
      if (is_new) builds.push_back({path, false, is_cargo_target(path)});
      walk(path, is_new ? builds.size() - 1 : build, is_in_tree || is_new);
    }
  }

  void add_file(const std::string& path, const std::string& directory, found_build& build) {
    if (is_compiler_probe(path)) return;
    if (path.ends_with(".gcno")) return ++found_, build.notes.push_back(path);
    const bool is_part = has_extension(path, {".o", ".obj", ".a"});
    if (build.is_cargo && (is_part || path.ends_with(".rlib") || base_name(path).starts_with("build_script_") ||
                           base_name(path).starts_with("build-script-")))
      return;
    if (!is_part && !may_be_program(path)) return;
    found_binary binary{path};
    bool is_mapped = false;
    // What can't be read is likelier a test's input than a program. If it ran, its profile is in the account.
    revisit_binary({path}, bounds_, [&](const object_file& object) {
      is_mapped = is_mapped || has_mapping(object);
      binary.is_linked = object.is_linked;
      binary.build_id = object.build_id;
    });
    if (!is_mapped || !known_.insert(resolved(path)).second) return;
    binary.counts_only_if_run = build.is_cargo && !holds_any(directory, {".cargo-lock"});
    ++found_;
    build.binaries.push_back(std::move(binary));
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
  std::size_t found_ = 0;
};

}  // namespace profcore::inline v1::coverage::detail::run
