// Old profiles on new builds: report how much still fits, and carry a profile over.
#pragma once

#include "profcore/bolt.hpp"
#include "profcore/core/demangle.hpp"
#include "profcore/instr.hpp"
#include "profcore/match/report.hpp"
#include "profcore/sample.hpp"
#include "profcore/stale/convert.hpp"
#include "profcore/stale/describe.hpp"
#include "profcore/stale/function_matcher.hpp"
#include "profcore/stale/instr.hpp"
#include "profcore/stale/retarget.hpp"
#include "profcore/stale/sample.hpp"
#include "profcore/trace.hpp"

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/match/demangle.ipp"
#include "profcore/detail/stale/convert.ipp"
#include "profcore/detail/stale/describe.ipp"
#include "profcore/detail/stale/instr.ipp"
#include "profcore/detail/stale/report.ipp"
#include "profcore/detail/stale/retarget.ipp"
#include "profcore/detail/stale/sample.ipp"
#endif
