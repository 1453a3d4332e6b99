// Adding to a profile without changing what it is.
#pragma once

#include <string>

#include "profcore/core/result.hpp"
#include "profcore/sample/write_options.hpp"

namespace profcore::inline v1::sample {

/// The options that write a profile as the one at `path` is written: its format and version, MD5 names,
/// compression, layout and vtable counts. They refuse any loss. The errors are those of `load`.
PROFCORE_API result<write_options> options_of(const std::string& path, const limits& bounds = {});

}  // namespace profcore::inline v1::sample
