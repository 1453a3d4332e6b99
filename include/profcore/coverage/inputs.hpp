#pragma once

// What coverage is computed from: binaries and profiles, notes and data, tracefiles, and perhaps a patch.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/bytes.hpp"
#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/coverage/account.hpp"

namespace profcore::inline v1::coverage {

/// An executable, shared library, object file or archive that was compiled with `-fcoverage-mapping`.
struct binary_input {
  std::string path = {};
  std::string architecture = {};  ///< Which part of a universal Mach-O file to read, such as `arm64`.
  bool is_optional = false;       ///< It is no cause for a warning if it was not compiled so.
  byte_span bytes = {};           ///< If there are any, they are its content, and `path` only names it.
};

/// A profile in memory, in any form that a file could have.
struct profile_bytes {
  std::string name = {};
  byte_span bytes = {};
};

/// The files of one measurement. Bytes in memory are used during `load` only.
struct inputs {
  std::vector<binary_input> binaries = {};
  /// Raw, text or indexed instrumentation profiles, in any mix. With none, every count is 0.
  std::vector<std::string> profiles = {};
  /// Source files and directories. If there are any, only they are reported.
  std::vector<std::string> sources = {};
  std::vector<profile_bytes> profiles_in_memory = {};  ///< They follow `profiles`.
  /// The `.gcno` files of a build with `--coverage`. Those without data count as never run.
  std::vector<std::string> notes = {};
  /// Their `.gcda` files, wherever they lie. Several of one unit are summed.
  std::vector<std::string> data = {};
  std::vector<std::string> tracefiles = {};  ///< In lcov's format, plain or compressed.
  coverage::account left_out = {};           ///< What was left out on the way here. It is added to the account.
};

/// Tells operands apart by their content. A directory gives the profiles, binaries, notes and data anywhere under
/// it, and its tracefiles unless they lie among those or among sources. Named notes bring the data beside them, and
/// the other way round. A directory that gives nothing, or only objects among its sources, is a directory of
/// sources. A pipe is a profile beside a binary, and else a tracefile. Profiles and tracefiles count as in
/// `list_inputs`.
///
/// If an operand is the directory of a `test_run`, the other directories give only programs and notes, and without
/// any the current one does. A build tree under them in which nothing ran is left out. It is then `empty` if no
/// instrumented program ran.
///
/// Errors: `io` for an operand that does not exist or can't be read, `wrong_family` for a profile of another kind,
/// `not_a_profile` for a file that is neither a binary, a profile nor text, `duplicate` for a directory with both
/// raw and merged profiles, and those of `list_inputs`.
PROFCORE_API result<inputs> find_inputs(std::span<const std::string> operands, const read_options& options = {});

/// The root of the project in the current directory: the nearest directory from there up that has a `.profcore` or
/// a `.git`, else cargo's workspace, else the current one. From within a CMake build tree, or if one of `operands`
/// is a build tree of sources that lie elsewhere, the search starts at its sources.
PROFCORE_API std::string find_project_root(std::span<const std::string> operands = {});

/// A line of a file after a change, without the blanks around it.
struct shown_line {
  std::uint32_t number = 0;
  std::string text = {};
};

/// What a patch does to one file.
struct changed_file {
  std::string path = {};                    ///< Afterwards, without git's `b/`.
  std::string old_path = {};                ///< Empty for a new file.
  std::vector<std::uint32_t> added = {};    ///< Lines of the new file, ascending.
  std::vector<std::uint32_t> removed = {};  ///< Lines of the old file, ascending.
  /// One added line, which tells this file from others of the same name; 0 if there is none.
  std::uint32_t sample_line = 0;
  std::string sample_text = {};
  /// The added lines and their context, ascending. The source must have them, or the numbers are of another
  /// version.
  std::vector<shown_line> shown = {};
  /// The patch says that it differs, but not how, as in `Binary files differ`. After `Only in` it may be a
  /// directory.
  bool is_hidden = false;
  /// Version control doesn't know it, so all of it is new, though `added` is empty.
  bool is_untracked = false;
  /// It is the directory of another repository, which has changed in ways that the patch doesn't show.
  bool is_submodule = false;
};

/// The files that a change leaves behind. Deleted ones are not listed.
struct patch {
  std::vector<changed_file> files = {};
  std::string root = {};  ///< The directory that the paths start from. Without it they are matched by their ends.
};

/// Parses a unified diff, as `git diff`, `git format-patch` and `diff -u` write it. Several changes to one file, as
/// in a series of commits, are applied in turn. `name` is for errors.
///
/// Errors: `empty` for text that is blank, as after a failed `git`, or that describes commits without their
/// changes; `malformed` or `truncated`, with the line; and `unsupported` for context, combined and coloured diffs,
/// and for a series that starts with its newest commit.
PROFCORE_API result<patch> parse_patch(std::string_view text, std::string_view name = {});

/// The same for a file, or `-`. It also has the errors of `read_text`.
PROFCORE_API result<patch> load_patch(const std::string& path, const limits& bounds = {});

}  // namespace profcore::inline v1::coverage
