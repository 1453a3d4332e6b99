#pragma once

// The directory of a run of tests, version 1:
//
//     .profcore-run        its version
//     llvm/PID/*.profraw   what a process wrote. The runtime makes PID at the start, so an empty one shows a loss
//     gcov/PATH.gcda       the data of the object at the absolute PATH
//     tests/HASH/          `name`, and the `llvm` and `gcov` of one test

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/coverage/test_run.hpp"
#include "profcore/detail/coverage/select/project_tree.hpp"

namespace profcore::inline v1::coverage::detail::run {

inline constexpr std::string_view mark_name = "/.profcore-run", mark_text = "profcore run 1\n";

/// The paths in a directory, sorted. One that is not there has none.
template <class = void>
std::vector<std::string> entries_of(const std::string& directory) {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator next(to_path(directory), error); !error && next != end(next);
       next.increment(error))
    paths.push_back(from_path(next->path()));
  std::sort(paths.begin(), paths.end());
  return paths;
}

/// The directories that have an `llvm` and a `gcov`.
template <class = void>
std::vector<std::string> places_of(const std::string& directory) {
  std::vector<std::string> places = entries_of(directory + "/tests");
  places.insert(places.begin(), directory);
  return places;
}

template <class = void>
result<std::string> text_of(const std::string& path) {
  const result<mapped_file> file = mapped_file::open(path);
  if (!file) return file.error();
  return std::string(as_text(file->bytes()));
}

template <class = void>
result<void> check_version(const std::string& directory) {
  const std::string path = concat({directory, mark_name});
  const result<std::string> text = text_of(path);
  if (!text) return text.error();
  if (*text == mark_text) return {};
  return fail(errc::unsupported, at_line(1), {"expected ", quoted{mark_text}, ", found ", quoted{*text}})
      .in_file(path);
}

template <class = void>
result<void> make_directories(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(to_path(path), error);
  if (error) return fail(errc::io, {"cannot create the directory: ", error.message()}).in_file(path);
  return {};
}

/// With `%m` the runtime never truncates a file, so a process id that comes again loses nothing.
template <class = void>
std::vector<environment_variable> environment_for(const std::string& place) {
  return {{"LLVM_PROFILE_FILE", place + "/llvm/%p/%m.profraw"},
          // An instrumented parent sets this, and its children then make no directory when they start.
          {"__LLVM_PROFILE_RT_INIT_ONCE"},
          {"GCOV_PREFIX", place + "/gcov"},
          {"GCOV_PREFIX_STRIP"}};
}

}  // namespace profcore::inline v1::coverage::detail::run
