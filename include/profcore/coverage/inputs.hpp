#pragma once

// What coverage is computed from: binaries, profiles, and perhaps a patch.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"

namespace profcore::inline v1::coverage {

/// An executable, shared library, object file or archive that was compiled with `-fcoverage-mapping`.
struct binary_input {
  std::string path = {};
  std::string architecture = {};  ///< Which part of a universal Mach-O file to read, such as `arm64`.
  bool is_optional = false;       ///< It is no cause for a warning if it was not compiled so.
};

/// The files of one measurement.
struct inputs {
  std::vector<binary_input> binaries = {};
  /// Raw, text or indexed instrumentation profiles, in any mix. With none, every count is 0.
  std::vector<std::string> profiles = {};
  /// Source files and directories. If there are any, only they are reported.
  std::vector<std::string> sources = {};
};

/// Tells operands apart by their content. A directory gives the profiles and binaries anywhere under it; one that
/// has neither is a directory of sources. A pipe is a profile. A file that is named twice counts once.
///
/// Errors: `io` for an operand that does not exist or can't be read, `wrong_family` for a profile of another kind,
/// and `not_a_profile` for a file that is neither a binary, a profile nor text.
PROFCORE_API result<inputs> find_inputs(std::span<const std::string> operands, const read_options& options = {});

/// What a patch does to one file.
struct changed_file {
  std::string path = {};                    ///< Afterwards, without git's `b/`.
  std::string old_path = {};                ///< Empty for a new file.
  std::vector<std::uint32_t> added = {};    ///< Lines of the new file, ascending.
  std::vector<std::uint32_t> removed = {};  ///< Lines of the old file, ascending.
  /// One added line, which tells this file from others of the same name; 0 if there is none.
  std::uint32_t sample_line = 0;
  std::string sample_text = {};
};

/// The files that a change leaves behind. Deleted ones are not listed.
struct patch {
  std::vector<changed_file> files = {};
};

/// Parses a unified diff, as `git diff`, `git format-patch` and `diff -u` write it. Several changes to one file, as
/// in a series of commits, are applied in turn. `name` is for errors. Empty text is an empty patch.
///
/// Errors: `malformed` or `truncated`, with the line, and `unsupported` for context, combined and coloured diffs,
/// and for a series that starts with its newest commit.
PROFCORE_API result<patch> parse_patch(std::string_view text, std::string_view name = {});

/// The same for a file, or `-`. It also has the errors of `read_text`.
PROFCORE_API result<patch> load_patch(const std::string& path, const limits& bounds = {});

}  // namespace profcore::inline v1::coverage
