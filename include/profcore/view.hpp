#pragma once

// One view of any profile: the hottest code, what changed, and flame graphs.

#include "profcore/common.hpp"

#include "profcore/bolt.hpp"
#include "profcore/instr.hpp"
#include "profcore/sample.hpp"
#include "profcore/trace.hpp"
#include "profcore/view/diff.hpp"
#include "profcore/view/profile.hpp"
#include "profcore/view/read.hpp"
#include "profcore/view/recording.hpp"
#include "profcore/view/top.hpp"
#include "profcore/view/write.hpp"

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/match/demangle.ipp"
#include "profcore/detail/view/diff.ipp"
#include "profcore/detail/view/profile.ipp"
#include "profcore/detail/view/read.ipp"
#include "profcore/detail/view/recording.ipp"
#include "profcore/detail/view/top.ipp"
#include "profcore/detail/view/write.ipp"
#endif
