// How a BOLT profile is written.
#pragma once

#include <optional>

#include "profcore/core/options.hpp"
#include "profcore/io/file_format.hpp"

namespace profcore::inline v1::bolt {

/// Which format is written, and for whom.
struct write_options {
  /// By default the profile's own. Asking for the other is `errc::needs_binary`.
  std::optional<file_format> format = {};
  /// The release of llvm-bolt that will read the YAML, from 16. What it would refuse is left out, with a warning.
  unsigned for_llvm = 22;
  warning_handler on_warning = {};
};

}  // namespace profcore::inline v1::bolt
