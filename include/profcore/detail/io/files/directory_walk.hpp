#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/detail/io/files/file_identity.hpp"

namespace profcore::inline v1::detail {

enum class links : std::uint8_t { follow, list };

struct walked_file {
  std::string path;
  bool is_link = false;
};

/// Lists the files under a directory. Whatever can't be read is listed too, so that reading it fails and says why.
/// Pipes, sockets and devices are not listed.
template <class = void>
class directory_walk {
 public:
  /// The result is in order of name.
  static std::vector<walked_file> list(const std::string& directory, links rule,
                                       const warning_handler& on_warning) {
    directory_walk walk(rule, on_warning);
    walk.enter(directory);
    std::sort(walk.files_.begin(), walk.files_.end(), [](const auto& a, const auto& b) { return a.path < b.path; });
    return std::move(walk.files_);
  }

 private:
  directory_walk(links rule, const warning_handler& on_warning) : rule_(rule), on_warning_(&on_warning) {}

  void enter(const std::string& directory) {
    namespace fs = std::filesystem;
    std::error_code error, ignored;
    fs::directory_iterator entry(to_path(directory), error);
    if (!error && !visited_.insert(identify(directory, os::status(directory))).second) {
      return warn(*on_warning_,
                  fail(errc::duplicate, {"a link leads to this directory twice; its files are counted once"})
                      .in_file(directory));
    }
    std::set<std::string> directories;
    for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
      const bool is_link = entry->is_symlink(ignored);
      if ((is_link && rule_ == links::list) || entry->is_regular_file(ignored) || !entry->exists(ignored)) {
        files_.push_back({from_path(entry->path()), is_link});
      } else if (entry->is_directory(ignored)) {
        directories.insert(from_path(entry->path()));
      }
    }
    if (error) files_.push_back({directory});
    for (const std::string& each : directories) enter(each);
  }

  links rule_;
  const warning_handler* on_warning_;
  std::set<file_identity> visited_;
  std::vector<walked_file> files_;
};

}  // namespace profcore::inline v1::detail
