#pragma once

// What the output of a merge is: a tree or a file, and perhaps a total that is read too.

#include <algorithm>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

#include "profcore/detail/coverage/declarations.hpp"
#include "profcore/detail/io/files/paths.hpp"
#include "profcore/detail/io/files/replacement.hpp"
#include "profcore/detail/io/rolling/live_files.hpp"
#include "profcore/io/merge.hpp"

namespace profcore::inline v1::coverage::detail::gcda {

template <class = void>
result<void> make_directory(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(to_path(path), error);
  if (error) return fail(errc::io, {"cannot create: ", error.message()}).in_file(path);
  return {};
}

struct destination {
  std::string path;
  bool is_tree = false;
  bool may_count_twice = false;  ///< It is an operand, and the caller did not say that it is a total.
  descriptor turn = {};          ///< Other merges into the total wait until this is closed.

  bool is(const merge_input& operand) const {
    std::error_code ignored;
    return path != "-" &&
           (operand.path == path || std::filesystem::equivalent(to_path(operand.path), to_path(path), ignored));
  }
};

template <class = void>
result<destination> claim_output(std::span<const merge_input> operands, const std::string& output) {
  const auto is_directory = [](const std::string& path) { return path != "-" && os::status(path).is_directory; };
  destination to{output, is_directory(output) || output.ends_with('/') ||
                             std::ranges::any_of(operands, is_directory, &merge_input::path)};
  if (to.is_tree && (output == "-" || output.empty() || (os::status(output).exists && !is_directory(output))))
    return fail(errc::invalid_argument, {"the sum of trees of .gcda files needs a directory as its output"});
  bool is_read = false;
  for (const merge_input& each : operands) {
    if (!to.is(each) || (!each.is_total && !os::status(output).exists)) continue;
    is_read = true;
    to.may_count_twice |= !each.is_total;
  }
  if (!is_read) return to;
  if (to.is_tree) PROFCORE_DETAIL_TRY(make_directory(output));
#if !defined(_WIN32)
  // A file that does not exist yet has nothing to lock but its directory.
  result<descriptor> turn = lock_directory(to.is_tree ? output : directory_of(output) + ".");
  if (!turn) return turn.error();
  to.turn = *std::move(turn);
#endif
  return to;
}

}  // namespace profcore::inline v1::coverage::detail::gcda
