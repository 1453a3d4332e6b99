// Putting a sample profile in order.
#pragma once

#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/io/merge_report.hpp"
#include "profcore/sample/profile.hpp"

namespace profcore::inline v1::sample {

/// Puts every list in order and sums what is listed twice, keeping the attributes of the first.
/// Of copies whose checksums clash, the larger total is kept, then the smaller checksum; the rest are returned.
/// A sum stops at 2^64-1, with an `errc::overflow` warning.
PROFCORE_API std::vector<conflict> normalize(profile& samples, const warning_handler& on_warning = {});

}  // namespace profcore::inline v1::sample
