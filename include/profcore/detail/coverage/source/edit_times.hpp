#pragma once

#include <string>

#include "profcore/detail/coverage/project.hpp"
#include "profcore/detail/io/files/file_times.hpp"

namespace profcore::inline v1::coverage::detail {

/// Notes and tracefiles need not have a checksum of their sources, so under a patch only the files' times can show
/// that they are from before an edit.
template <class = void>
class edit_times {
 public:
  explicit edit_times(const patch* changes) {
    if (changes != nullptr) checked_out_at_ = first_written_at(changes->root.empty() ? "." : changes->root);
  }

  /// In a fresh checkout all sources are newer than what was built elsewhere, which says nothing.
  bool was_edited_since(file_time time, const source_file& source) const {
    return checked_out_at_ && checked_out_at_ <= time && source.has_source && written_at(source.local_path) > time;
  }

  void judge(source_file& source, const std::string& input) const {
    if (checked_out_at_ && was_edited_since(written_at(input), source)) source.version = source_version::outdated;
  }

 private:
  file_time checked_out_at_;
};

}  // namespace profcore::inline v1::coverage::detail
