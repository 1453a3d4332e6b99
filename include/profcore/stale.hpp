// Old BOLT profiles on new builds: describe a binary, report staleness, and carry a profile over.
#pragma once

#include "profcore/bolt.hpp"
#include "profcore/stale/demangle.hpp"
#include "profcore/stale/describe.hpp"
#include "profcore/stale/function_matcher.hpp"
#include "profcore/stale/report.hpp"
#include "profcore/stale/retarget.hpp"
