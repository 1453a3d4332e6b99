// Carrying a BOLT profile over to a new build.
#pragma once

#include <cstdint>

#include "profcore/bolt/profile.hpp"
#include "profcore/core/options.hpp"
#include "profcore/match/report.hpp"

namespace profcore::inline v1::stale {

/// How a profile is carried over.
struct retarget_options {
  match_options matching = {};
  /// These change only `report::llvm_bolt`.
  bolt_flags llvm_bolt = {};
  /// A changed function with more blocks is left without a profile, and counts as invalid. 0 turns inference off.
  std::uint32_t max_inferred_blocks = 20000;
  warning_handler on_warning = {};
  /// Goes on, with a warning, where a BOLT profile cannot be compared with the description.
  bool allow_loss = false;
  /// For BOLT: the blocks, edges and calls of all changed functions, in both builds together.
  std::uint64_t max_changed_size = 20'000'000;
};

/// A BOLT profile that was carried over, and its account.
struct retargeted {
  bolt::profile profile = {};  ///< YAML for the new build. It is valid there, whatever was inferred.
  stale::report report = {};
};

/// Carries a profile over to the build that `description` describes, and accounts for all of its weight.
/// fdata gets the matching that names and offsets allow. A profile of that very build comes back unchanged.
/// It is `errc::invalid_argument` if the description is not YAML, and `errc::limit_exceeded`, before any inference,
/// past `max_changed_size`. `check_losses` tells whether enough was carried.
PROFCORE_API result<retargeted> retarget(const bolt::profile& old_profile, const bolt::profile& description,
                                         const retarget_options& options = {});

}  // namespace profcore::inline v1::stale
