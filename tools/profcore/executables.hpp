#pragma once

#include <vector>

#include "arguments.hpp"
#include "profcore/instr.hpp"

// The executables of correlated raw profiles, for `merge` and `show`.
namespace cli {

inline constexpr flag debug_info_flag = {flag::text, "debug-info", "EXE",
                                         "an executable of correlated raw profiles; may be repeated"};
inline constexpr flag binary_file_flag = {flag::text, "binary-file", "EXE",
                                          "the same: either flag takes either kind"};
/// It has nothing to limit, since an executable gets one warning of each kind.
inline constexpr flag correlation_warnings_flag = {flag::number, "max-debug-info-correlation-warnings"};

std::vector<profcore::instr::executable> executables_from(const arguments& args);

}  // namespace cli
