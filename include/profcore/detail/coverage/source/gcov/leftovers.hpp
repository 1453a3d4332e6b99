#pragma once

// Nothing removes the notes and data of an object that is no longer built.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/coverage/source/gcov/file_sum.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"
#include "profcore/detail/io/files/file_times.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

/// When a unit was compiled, and the files that it has lines of.
struct compilation {
  file_time time = {};
  std::vector<std::uint32_t> files = {};
};

/// Times alone prove nothing, since a checkout or a `touch` changes them. So each rule needs other evidence too.
template <class = void>
class leftover_judge {
 public:
  leftover_judge(const project<>& all, const std::deque<file_sum<>>& sums)
      : all_(all), sums_(sums), files_(sums.size()) {
    for (std::uint32_t i = 0; i < sums.size(); ++i) {
      if (!all.files[i].has_source) continue;
      files_[i].edited_at = written_at(all.files[i].local_path);
      inhabited_.insert(folder_of(all.files[i]));
    }
  }

  void see(const compilation& unit) {
    for (const std::uint32_t file : unit.files)
      files_[file].compiled_at = std::max(files_[file].compiled_at, unit.time);
  }

  /// Why a unit is of an earlier build, or nothing. All must have been seen.
  std::string cause_for(const compilation& unit) {
    const source_file* gone = nullptr;
    bool has_own_source = false;
    for (const std::uint32_t index : unit.files) {
      const source_file& source = all_.files[index];
      history& known = files_[index];
      if (unit.time < known.edited_at && known.edited_at <= known.compiled_at) {
        if (!known.has_versions) known.has_versions = sums_[index].has_moved_functions();
        if (*known.has_versions)
          return concat({"it is older than ", source.path, ", which later notes have otherwise"});
      }
      if (!is_translation_unit(source.path)) continue;
      has_own_source = has_own_source || source.has_source;
      if (!source.has_source && inhabited_.contains(folder_of(source)) && written_at(folder_of(source)) > unit.time)
        gone = &source;
    }
    return gone != nullptr && !has_own_source ? concat({gone->path, " is gone, and the sources beside it are not"})
                                              : "";
  }

 private:
  struct history {
    file_time edited_at, compiled_at;
    std::optional<bool> has_versions;
  };

  static std::string folder_of(const source_file& source) { return joined(source.local_path, ".."); }

  const project<>& all_;
  const std::deque<file_sum<>>& sums_;
  std::vector<history> files_;
  std::set<std::string> inhabited_;  // The folders that hold a source.
};

}  // namespace profcore::inline v1::coverage::detail::gcov
