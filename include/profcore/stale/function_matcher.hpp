// Pairing the functions of two BOLT profiles.
#pragma once

#include "profcore/bolt/profile.hpp"
#include "profcore/match/pairing.hpp"

namespace profcore::inline v1::stale {

/// Pairs the functions of an old YAML profile with those of a new build's description.
PROFCORE_API matching match_functions(const bolt::profile& old_profile, const bolt::profile& description,
                                      const match_options& options = {});

}  // namespace profcore::inline v1::stale
