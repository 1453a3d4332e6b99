#pragma once

// Adding to a profile without changing what it is.

#include <string>

#include "profcore/instr/merger.hpp"
#include "profcore/instr/write.hpp"

namespace profcore::inline v1::instr {

/// What `options_of` found.
struct stored_options {
  merge_options merging = {};
  write_options writing = {};
};

/// The options under which a sum keeps the format of the profile at `path`, and all that it holds: its version,
/// vtable names, traces and heap figures. `merging` starts from `base`, and `writing` refuses any loss unless that
/// allows it. The errors are those of `load`.
PROFCORE_API result<stored_options> options_of(const std::string& path, const basic_merge_options& base = {});

}  // namespace profcore::inline v1::instr
