#pragma once

// Source coverage: which lines, branches and conditions ran.

#include "profcore/instr.hpp"

#include "profcore/core/demangle.hpp"
#include "profcore/coverage/account.hpp"
#include "profcore/coverage/checks.hpp"
#include "profcore/coverage/gcda_merge.hpp"
#include "profcore/coverage/gcov.hpp"
#include "profcore/coverage/inputs.hpp"
#include "profcore/coverage/records.hpp"
#include "profcore/coverage/results.hpp"
#include "profcore/coverage/test_run.hpp"
#include "profcore/coverage/write.hpp"

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/coverage/account.ipp"
#include "profcore/detail/coverage/checks.ipp"
#include "profcore/detail/coverage/gcda_merge.ipp"
#include "profcore/detail/coverage/gcov.ipp"
#include "profcore/detail/coverage/inputs.ipp"
#include "profcore/detail/coverage/results.ipp"
#include "profcore/detail/coverage/test_run.ipp"
#include "profcore/detail/coverage/write.ipp"
#include "profcore/detail/match/demangle.ipp"
#endif
