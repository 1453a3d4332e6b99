// The demangling policy, under the names that it has in this part.
#pragma once

#include "profcore/core/demangle.hpp"

namespace profcore::inline v1::stale {

/// The same as in the namespace `profcore`.
using profcore::demangler;
using profcore::runtime_demangle;

}  // namespace profcore::inline v1::stale
