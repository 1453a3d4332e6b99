#pragma once

// LLVM's hash of names.

#include <cstdint>
#include <string_view>

#include "profcore/detail/base/md5.hpp"

namespace profcore::inline v1 {

/// LLVM's hash of a function name, also called its GUID: the first 8 bytes of its MD5.
inline std::uint64_t name_hash(std::string_view name) noexcept { return detail::md5(name).low(); }

}  // namespace profcore::inline v1
