#pragma once

// The names of static functions: `FILE;NAME` or `FILE:NAME`, with the path as the compiler was given it.

#include <string>
#include <string_view>

#include "profcore/core/config.hpp"

namespace profcore::inline v1::instr {

/// `name`, with the leading directories `from` of its source file replaced by `to`. Other names are unchanged.
PROFCORE_API std::string map_path_prefix(std::string_view name, std::string_view from, std::string_view to);

}  // namespace profcore::inline v1::instr
