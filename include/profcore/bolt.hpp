// BOLT profiles, as fdata and as YAML: read, merge, compare and write.
#pragma once

#include "profcore/common.hpp"

#include "profcore/bolt/merger.hpp"
#include "profcore/bolt/profile.hpp"
#include "profcore/bolt/read.hpp"
#include "profcore/bolt/summary.hpp"
#include "profcore/bolt/write.hpp"
