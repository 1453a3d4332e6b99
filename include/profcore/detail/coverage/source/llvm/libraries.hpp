#pragma once

// Finding the shared libraries that a program links, as the loader would.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/detail/io/files/system.hpp"
#include "profcore/detail/object/linked_libraries.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
class library_finder {
 public:
  explicit library_finder(const load_options& options) : options_(options) {}

  /// `user` is the path of the binary that needs `name`. `inherited` is the search path of those that led to it.
  PROFCORE_DETAIL_COLD std::optional<std::string> find(const std::string& name, const std::string& user,
                                                       const linked_libraries& links,
                                                       const std::vector<std::string>& inherited) {
    const std::string origin = origin_of(user);
    const bool has_place = name.find('/') != std::string::npos && !name.starts_with("@rpath/");
    if (std::string path = expanded(name, origin); has_place && os::status(path).is_regular) return path;
    const std::string_view tail = name.starts_with("@rpath/") ? std::string_view(name).substr(7) : base_name(name);
    const std::vector<std::string> own = search_path(user, links), beside = {origin};
    const bool own_first = !links.yields_to_environment;
    for (const std::vector<std::string>* directories :
         {own_first ? &own : &options_.library_directories, own_first ? &options_.library_directories : &own,
          &inherited, &beside, &system_directories()}) {
      for (const std::string& directory : *directories) {
        if (std::string path = concat({directory, "/", tail}); os::status(path).is_regular) return path;
      }
    }
    return std::nullopt;
  }

  static std::vector<std::string> search_path(const std::string& user, const linked_libraries& links) {
    std::vector<std::string> directories;
    for (const std::string& each : links.directories) directories.push_back(expanded(each, origin_of(user)));
    return directories;
  }

 private:
  static std::string origin_of(const std::string& binary) {
    return from_path(to_path(resolved(joined(current_directory(), binary))).parent_path());
  }

  static std::string expanded(const std::string& path, const std::string& origin) {
    for (const std::string_view word : {"$ORIGIN", "${ORIGIN}", "@loader_path", "@executable_path"}) {
      if (path.starts_with(word)) return without_dots(origin + path.substr(word.size()));
    }
    return path;
  }

  PROFCORE_DETAIL_COLD const std::vector<std::string>& system_directories() {
    if (!system_.empty()) return system_;
    system_ = {"/usr/local/lib", "/usr/local/lib64", "/usr/lib64", "/lib64"};
    // Debian has a directory for each architecture.
    std::error_code error;
    for (std::filesystem::directory_iterator next("/usr/lib", error); !error && next != end(next);
         next.increment(error)) {
      if (from_path(next->path()).find("-linux-") != std::string::npos) system_.push_back(from_path(next->path()));
    }
    system_.insert(system_.end(), {"/usr/lib", "/lib"});
    return system_;
  }

  const load_options& options_;
  std::vector<std::string> system_;
};

}  // namespace profcore::inline v1::coverage::detail
