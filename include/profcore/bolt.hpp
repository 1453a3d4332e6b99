// BOLT profiles, as fdata and as YAML: read, merge, compare and write.
#pragma once

#include "profcore/common.hpp"

#include "profcore/bolt/fdata.hpp"
#include "profcore/bolt/listing.hpp"
#include "profcore/bolt/merger.hpp"
#include "profcore/bolt/profile.hpp"
#include "profcore/bolt/read.hpp"
#include "profcore/bolt/summary.hpp"
#include "profcore/bolt/write.hpp"
#include "profcore/bolt/yaml.hpp"

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/bolt/listing.ipp"
#include "profcore/detail/bolt/merger.ipp"
#include "profcore/detail/bolt/overlap.ipp"
#include "profcore/detail/bolt/read.ipp"
#include "profcore/detail/bolt/summary.ipp"
#include "profcore/detail/bolt/write.ipp"
#endif
