#pragma once

// The version of the library.

#if __cplusplus < 202002L && (!defined(_MSVC_LANG) || _MSVC_LANG < 202002L)
#error "profcore needs C++20: compile with -std=c++20 or /std:c++20"
// A missing file ends the compilation, and spares the reader thousands of errors that would follow.
#include <profcore needs C++20>
#endif

#include <string_view>

#include "profcore/detail/base/linkage.hpp"

#define PROFCORE_VERSION_MAJOR 1
#define PROFCORE_VERSION_MINOR 1
#define PROFCORE_VERSION_PATCH 0
#define PROFCORE_VERSION_STRING "1.1.0"

namespace profcore::inline v1 {

/// Such as `1.1.0`. The macros `PROFCORE_VERSION_STRING`, `_MAJOR`, `_MINOR` and `_PATCH` have the same.
inline constexpr std::string_view version = PROFCORE_VERSION_STRING;

}  // namespace profcore::inline v1
