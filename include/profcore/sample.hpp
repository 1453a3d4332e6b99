// Sample profiles, for AutoFDO and CSSPGO: read, merge, convert, compare and write.
#pragma once

#include "profcore/common.hpp"

#include "profcore/sample/binary.hpp"
#include "profcore/sample/extensible_reader.hpp"
#include "profcore/sample/gcov.hpp"
#include "profcore/sample/json.hpp"
#include "profcore/sample/layout.hpp"
#include "profcore/sample/merge.hpp"
#include "profcore/sample/normalize.hpp"
#include "profcore/sample/options_of.hpp"
#include "profcore/sample/overlap.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/sample/read.hpp"
#include "profcore/sample/summary.hpp"
#include "profcore/sample/text.hpp"
#include "profcore/sample/write.hpp"

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/sample/binary_format.ipp"
#include "profcore/detail/sample/extensible_reader.ipp"
#include "profcore/detail/sample/json.ipp"
#include "profcore/detail/sample/layout.ipp"
#include "profcore/detail/sample/merge.ipp"
#include "profcore/detail/sample/normalize.ipp"
#include "profcore/detail/sample/options_of.ipp"
#include "profcore/detail/sample/overlap.ipp"
#include "profcore/detail/sample/profile.ipp"
#include "profcore/detail/sample/read.ipp"
#include "profcore/detail/sample/summary.ipp"
#include "profcore/detail/sample/write.ipp"
#endif
