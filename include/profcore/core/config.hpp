#pragma once

#include <string_view>

#define PROFCORE_VERSION_MAJOR 1
#define PROFCORE_VERSION_MINOR 0
#define PROFCORE_VERSION_PATCH 0
#define PROFCORE_VERSION_STRING "1.0.0"

// Macros that begin with PROFCORE_DETAIL are not for users.
#if defined(__GNUC__)
#define PROFCORE_DETAIL_COLD [[gnu::cold, gnu::noinline]]
#define PROFCORE_DETAIL_NOINLINE [[gnu::noinline]]
#define PROFCORE_DETAIL_FLATTEN [[gnu::flatten, gnu::noinline]]
#define PROFCORE_DETAIL_ALWAYS_INLINE [[gnu::always_inline]] inline
#else
#define PROFCORE_DETAIL_COLD
#define PROFCORE_DETAIL_NOINLINE
#define PROFCORE_DETAIL_FLATTEN
#define PROFCORE_DETAIL_ALWAYS_INLINE inline
#endif

namespace profcore::inline v1 {

inline constexpr std::string_view version = PROFCORE_VERSION_STRING;

}  // namespace profcore::inline v1
