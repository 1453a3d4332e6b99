// Carrying an instrumentation profile over to a new build.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "profcore/instr/profile.hpp"
#include "profcore/stale/retarget.hpp"

namespace profcore::inline v1::stale {

/// A function as the compiler looks it up in an instrumentation profile.
struct instrumented_function {
  std::string name = {};
  std::uint64_t hash = 0;
  std::uint32_t counters = 0;
};

/// The functions of an instrumented program or library. It is `errc::wrong_binary` if it is not instrumented, and
/// otherwise fails as `instr::load_executable` does.
PROFCORE_API result<std::vector<instrumented_function>> instrumented_functions(const std::string& binary_path,
                                                                               const read_options& options = {});

/// The functions of any profile of a build. A raw profile, or a merge without `--sparse`, has them all.
PROFCORE_API std::vector<instrumented_function> instrumented_functions(const instr::record_list& any_run);

/// An instrumentation profile that was carried over, and its account.
struct retargeted_counters {
  instr::profile profile = {};
  /// A function's weight is the sum of its counters. From the old profile, clang would drop all but
  /// `report::exact`.
  stale::report report = {};
};

/// Keeps the functions whose hash and number of counters are unchanged, under their new names, and renames call
/// targets to match. A changed function is `fate::invalid`: its counters are never guessed. Records of a pass that
/// the new build was not instrumented for are kept with a warning, and are not in the account. `check_losses` tells
/// whether enough was carried.
PROFCORE_API result<retargeted_counters> retarget(const instr::profile& old_profile,
                                                  std::span<const instrumented_function> new_build,
                                                  const retarget_options& options = {});

}  // namespace profcore::inline v1::stale
