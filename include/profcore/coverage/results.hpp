#pragma once

// Computing source coverage from the files of a build and its runs.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/coverage/account.hpp"
#include "profcore/coverage/inputs.hpp"
#include "profcore/coverage/records.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/coverage/declarations.hpp"
#include "profcore/detail/io/erased.hpp"

namespace profcore::inline v1::coverage {

/// How the instantiations of a function, and its copies in several binaries, become one figure.
enum class combine_mode : std::uint8_t {
  /// Covered if any of them covered it. Totals count the records, and the order of inputs never matters.
  united,
  /// As `llvm-cov` 22: totals are those of the best instantiation, and the first binary's body of a function wins.
  llvm,
};

/// Replaces the leading directories `from` of a path by `to`.
struct path_prefix {
  std::string from = {};
  std::string to = {};
};

/// How counts are joined with the sources, and which of those are reported.
struct load_options {
  profcore::limits limits = {};
  warning_handler on_warning = {};
  /// Called after each profile, from any thread but never from two at once.
  std::function<void(std::size_t done, std::size_t total)> on_progress = {};
  combine_mode combine = combine_mode::united;
  /// Where relative paths start, in place of the directory that the compiler recorded.
  std::string compilation_directory = {};
  /// Changes paths in every result. The longest match applies, and files that get the same path become one.
  std::vector<path_prefix> prefix_map = {};
  /// Says where sources are to be read, and changes no result. The first match applies.
  std::vector<path_prefix> source_locations = {};
  /// Chooses the files to report, by path.
  std::function<bool(std::string_view path)> keep_file = {};
  /// Whether to read the sources, and to leave out the lines that `LCOV_EXCL_` and `GCOVR_EXCL_` comments mark.
  bool obey_markers = true;
  /// Limits the results to the files that it changes, and to the lines that it adds. It is used during the call
  /// only.
  const coverage::patch* patch = nullptr;
  /// Where to look for the shared libraries that the binaries link, besides their own search paths and the
  /// system's. `combine_mode::llvm` looks for none.
  std::vector<std::string> library_directories = {};
  /// Makes `combine_mode::llvm` too count a mismatched function as missed and notice a changed source, for `check`.
  bool keep_mismatched = false;
  /// Told of each source and library that is found on the way, before it is read, on the caller's thread.
  std::function<void(const std::string& path)> on_open = {};
  /// Receives the account, or as much as there is of it when the call fails.
  coverage::account* report = nullptr;
  /// Without this, a function that no unit uses may lack its name. That saves time where only figures are wanted.
  bool needs_names = true;
  /// Counts the branches that only an exception takes, as gcov does: both ways out of a call that can throw, and
  /// all in the code that handles one.
  bool keep_exception_branches = false;
  /// The project's directory. What people read then has paths from there. Globs start there, or without it in the
  /// current directory.
  std::string root = {};
  /// Globs. If there are any, only the files that match one are reported.
  std::vector<std::string> include = {};
  std::vector<std::string> exclude = {};  ///< Globs of files to leave out.
  /// Leaves out sources that lie outside the root, in a fetched dependency or in a build tree, and lists them in
  /// the account. Those under a directory that `include` or `inputs::sources` names there stay.
  bool only_own_sources = false;
};

/// The coverage of a project. It holds an index by source file, and makes a `file` when asked, on any thread.
class results {
 public:
  /// The paths of the files. They are sorted, except that `combine_mode::llvm` keeps the order of
  /// `inputs::sources`.
  PROFCORE_API std::vector<std::string_view> paths() const;
  /// One of `paths()` as people read it: from `load_options::root`, if it lies there.
  PROFCORE_API std::string_view shown_path(std::string_view path) const;
  /// The file with that index in `paths()`.
  PROFCORE_API coverage::file file(std::size_t index) const;
  /// The sum of all files' summaries.
  PROFCORE_API summary totals() const;
  /// The name of every instantiation, as the linker knows it.
  PROFCORE_API std::vector<std::string_view> function_names() const;
  /// What became of every input.
  PROFCORE_API const coverage::account& account() const noexcept;

 private:
  friend detail::results_access;
  results() = default;

  profcore::detail::owned<detail::project<>> project_;
};

namespace detail {
PROFCORE_API result<results> load_results(const inputs& from, const load_options& options, executor_ref threads);
PROFCORE_API result<void> scan_files(const results& all, record_sink_ref<file> take);
}  // namespace detail

/// Joins the binaries' mappings with the profiles' counts and the notes with their data, and adds the tracefiles.
/// With any notes or tracefiles, `combine` is `united`. The executor reads the files. Whatever does not fit
/// is in the account, and a warning names it.
///
/// Errors: `needs_binary` if no binary has a mapping, `wrong_binary` if no profile fits any binary, `not_found` for
/// a source that does not exist, `empty` if no file is left to report (unless a patch is the reason),
/// `stale` for a patch that is not of these sources or tracefiles of different versions of one, `limit_exceeded`,
/// and, with the file and the place, `truncated`, `malformed` or `unsupported`. An empty tracefile is `empty`. A
/// profile has those of `instr::scan`.
template <executor Executor = inline_executor>
result<results> load(const inputs& from, const load_options& options = {}, Executor&& threads = {}) {
  return detail::load_results(from, options, threads);
}

/// Results from your own data, for every writer and gate. The files are copied, with their names. Their lists may
/// be in any order, their summaries are worked out, and files of one path are summed. The options that choose, mark
/// and rename files apply; `combine` does not.
///
/// Errors: `invalid_argument` for a file without a path or a record without a line, `limit_exceeded` for a line
/// past 2^24, and `empty` and `stale` as in `load`.
PROFCORE_API result<results> from_files(std::span<const file> files, const load_options& options = {});

/// Hands each file to `take`, one at a time. The only errors are those of `take`.
template <record_sink<file> Take>
result<void> scan(const results& all, Take&& take) {
  return detail::scan_files(all, [&](const file& each) { return detail::deliver(take, each); });
}

/// A line of a source file. The path may leave out leading directories.
struct source_line {
  std::string path = {};
  std::uint32_t line = 0;
};

namespace detail {
PROFCORE_API result<std::vector<std::string>> find_reaching(const inputs& from, std::span<const source_line> lines,
                                                            const load_options& options, executor_ref threads);
}

/// The profiles, and then the data files, that reached any of `lines` or any line that `options.patch` adds, in the
/// order of the inputs. Given each test's own, these are the tests to run after a change; `tests_of` names them.
///
/// Errors: those of `load`, `not_found` for one of `lines` that holds no code, and `unsupported` for tracefiles.
template <executor Executor = inline_executor>
result<std::vector<std::string>> profiles_reaching(const inputs& from, std::span<const source_line> lines,
                                                   const load_options& options = {}, Executor&& threads = {}) {
  return detail::find_reaching(from, lines, options, threads);
}

}  // namespace profcore::inline v1::coverage
