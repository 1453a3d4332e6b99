#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "arguments.hpp"
#include "console.hpp"

namespace cli {

/// The release that `--for-llvm` names, or `otherwise`. One that is too new to be known is a warning.
inline unsigned llvm_release_from(const arguments& args, unsigned otherwise,
                                  const profcore::warning_handler& on_warning) {
  constexpr unsigned newest_known = 23;
  const std::uint64_t release = args.number("for-llvm", otherwise);
  if (release > newest_known) {
    on_warning({profcore::errc::assumption, "LLVM " + std::to_string(release) +
                                                " is not known to this profcore; writing for " +
                                                std::to_string(newest_known) + ", the newest that is"});
  }
  return static_cast<unsigned>(std::min<std::uint64_t>(release, newest_known));
}

}  // namespace cli
