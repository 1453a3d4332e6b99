#pragma once

// What every writer of instrumentation profiles can be told.

#include <cstdint>
#include <functional>
#include <string_view>

#include "profcore/core/options.hpp"
#include "profcore/io/file_format.hpp"

namespace profcore::inline v1::instr {

/// What to write, and in which format.
struct write_options {
  /// `instr_indexed` or `instr_text`.
  file_format format = file_format::instr_indexed;
  /// 7 to 14. With 0, it is the one that the compiler which made the inputs accepts.
  std::uint32_t indexed_version = 0;
  /// Leaves out each name whose records hold only zeros.
  bool sparse = false;
  /// Without the names, which LLVM also leaves out by default, value sites keep only their hashes.
  bool keep_vtable_names = false;
  /// Which functions to write; all if it is empty.
  std::function<bool(std::string_view name)> filter = {};
  /// Told of each assumption, and of whatever the format cannot hold.
  warning_handler on_warning = {};
  /// With an `indexed_version` of 0, no older one than this is chosen, unless front-end hashes need it.
  std::uint32_t least_indexed_version = 0;
  /// What the format cannot hold, apart from binary ids, is `errc::data_loss`. It suits a file that takes the place
  /// of its inputs.
  bool refuses_loss = false;
};

}  // namespace profcore::inline v1::instr
