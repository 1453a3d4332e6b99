#pragma once

// Putting the sums in their places.

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "profcore/detail/coverage/gcda_merge/pairing.hpp"
#include "profcore/detail/io/files/directory_walk.hpp"
#include "profcore/detail/io/share_out.hpp"
#include "profcore/io/file_sink.hpp"
#include "profcore/io/overwrite_guard.hpp"

namespace profcore::inline v1::coverage::detail::gcda {

struct output_file {
  std::string path, bytes;
};

template <class = void>
class tree_writer {
 public:
  /// `files` are sorted by path.
  tree_writer(const pairing& job, std::span<const output_file> files) : job_(job), files_(files) {}

  result<void> write(executor_ref threads, const warning_handler& on_warning) const {
    PROFCORE_DETAIL_TRY(check_inputs_survive());
    if (job_.output.is_tree) {
      PROFCORE_DETAIL_TRY(check_nothing_is_stale());
      PROFCORE_DETAIL_TRY(make_directories());
    }
    const bool replaces_total = std::ranges::any_of(job_.inputs, &merge_input::is_total);
    return job_.output.is_tree && replaces_total ? replace_total(threads) : save_all(threads, "", on_warning);
  }

 private:
  result<void> check_inputs_survive() const {
    std::vector<std::string> replaced;
    for (const output_file& each : files_) {
      const file_status status = os::status(each.path);
      if (status.is_directory)
        return fail(errc::io, {"a directory is in the place of this sum"}).in_file(each.path);
      if (status.exists) replaced.push_back(each.path);
    }
    const result<overwrite_guard> guard = overwrite_guard::create(replaced);
    if (!guard) return guard.error();
    for (const merge_input& each : job_.inputs) {
      if (!each.is_total) PROFCORE_DETAIL_TRY(guard->check_input(each.path));
    }
    for (const input_report& each : job_.passed_over) {
      if (each.reason == pass_reason::not_gcda) PROFCORE_DETAIL_TRY(guard->check_input(each.path));
    }
    return {};
  }

  /// Nothing tells an earlier result from a program's only data, so such a file is not ours to delete.
  /// An input is no earlier result, though its tree may lie in the output.
  result<void> check_nothing_is_stale() const {
    if (!os::status(job_.output.path).exists) return {};
    const auto identity = [](const std::string& path) { return identify(path, os::status(path)); };
    std::set<file_identity> inputs;
    for (const walked_file& each : directory_walk<>::list(job_.output.path, links::follow, {})) {
      if (data_path(each.path).empty() || std::ranges::binary_search(files_, each.path, {}, &output_file::path))
        continue;
      if (inputs.empty()) {
        for (const merge_input& input : job_.inputs) {
          if (!input.is_total) inputs.insert(identity(input.path));
        }
      }
      if (inputs.contains(identity(each.path))) continue;
      return fail(errc::invalid_argument, {"this file is no part of the sum, and would pass for one; remove it, or "
                                           "write to another directory"})
          .in_file(each.path);
    }
    return {};
  }

  result<void> make_directories() const {
    std::string made;
    for (const output_file& each : files_) {
      if (directory_of(each.path) == made) continue;
      made = directory_of(each.path);
      PROFCORE_DETAIL_TRY(make_directory(made));
    }
    return {};
  }

  result<void> save_all(executor_ref threads, const std::string& suffix, const warning_handler& on_warning) const {
    std::vector<std::vector<diagnostic>> warnings(files_.size());
    result<void> saved = try_share_out(threads, files_.size(), [&](std::size_t, std::size_t i) {
      return save_with(
          suffix.empty() ? files_[i].path : resolved(files_[i].path) + suffix,
          [&](file_sink& out) { return out.write(as_bytes(files_[i].bytes)); },
          [&](const diagnostic& warning) { warnings[i].push_back(warning); });
    });
    for (const std::vector<diagnostic>& of_file : warnings) {
      for (const diagnostic& each : of_file) warn(on_warning, each);
    }
    return saved;
  }

  /// A total that is half replaced cannot be made again, so all is on the disk before the first file is renamed.
  result<void> replace_total(executor_ref threads) const {
    namespace fs = std::filesystem;
    const std::string suffix = concat({".", os::process_id(), ".tmp"});
    result<void> outcome = save_all(threads, suffix, {});
    for (const output_file& each : files_) {
      const std::string target = resolved(each.path), staged = target + suffix;
      std::error_code error;
      if (const fs::file_status old = fs::status(to_path(each.path), error); !error)
        fs::permissions(to_path(staged), old.permissions(), error);
      if (outcome && !os::replace(staged, target)) outcome = system_failure("write", each.path);
      if (!outcome) os::remove(staged);
    }
    return outcome;
  }

  const pairing& job_;
  std::span<const output_file> files_;
};

}  // namespace profcore::inline v1::coverage::detail::gcda
