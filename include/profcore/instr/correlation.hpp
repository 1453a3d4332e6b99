#pragma once

// The executables of raw profiles that hold only counters.

#include <string>

#include "profcore/core/result.hpp"
#include "profcore/instr/executable.hpp"

namespace profcore::inline v1::instr {

/// Reads a program or library built with `-profile-correlate=binary` or (in ELF) `=debug-info`, for
/// `read_options::executables`. `path` may also be its separate debug file; that of a stripped program, and split
/// DWARF, are looked for where debuggers look. Counters that it does not describe are a warning.
///
/// Errors: `wrong_binary` if it was not built so, `needs_binary` if its description was stripped, and `io`,
/// `unsupported`, `truncated` or `malformed` for the file itself.
PROFCORE_API result<executable> load_executable(const std::string& path,
                                                const profcore::read_options& options = {});

}  // namespace profcore::inline v1::instr
