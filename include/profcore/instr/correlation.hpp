#pragma once

// The executables of raw profiles that hold only counters.

#include <string>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/instr/executable.hpp"

namespace profcore::inline v1::instr {

/// Reads a program or library built with `-profile-correlate=binary` or (in ELF) `=debug-info`, for
/// `read_options::executables`. `path` may also be its separate debug file; that of a stripped program, and split
/// DWARF, are looked for where debuggers look.
///
/// Errors: `wrong_binary` if it was not built so, `needs_binary` if its description was stripped, and `io`,
/// `unsupported`, `truncated` or `malformed` for the file itself.
PROFCORE_API result<executable> load_executable(const std::string& path,
                                                const profcore::read_options& options = {});

/// The same, with the symbol, file and line of each function that debug information describes.
PROFCORE_API result<executable> load_executable_with_sources(const std::string& path,
                                                             const profcore::read_options& options = {});

/// Finds executables in directories, and loads each once. It looks first where debuggers do, in
/// `.build-id/ab/cdef.debug`, and where debuginfod's client does, then into every file. It opens no connection.
/// The finder fails with `errc::needs_binary`, or with the error of `load_executable`.
PROFCORE_API executable_finder search_directories(std::vector<std::string> directories);

/// Where the clients of debuginfod keep what they have downloaded, going by the environment.
PROFCORE_API std::vector<std::string> debuginfod_caches();

/// Its functions, as `profcore show --debug-info=EXE` prints them with `--show-format=yaml`.
PROFCORE_API std::string to_yaml(const executable& program);
/// The same for `--json`.
PROFCORE_API std::string to_json(const executable& program);

}  // namespace profcore::inline v1::instr
