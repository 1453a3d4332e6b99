#pragma once

// Sample profiles: AutoFDO and CSSPGO.
#include "profcore/common.hpp"

#include "profcore/sample/extensible_reader.hpp"
#include "profcore/sample/layout.hpp"
#include "profcore/sample/merge.hpp"
#include "profcore/sample/normalize.hpp"
#include "profcore/sample/overlap.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/sample/read.hpp"
#include "profcore/sample/summary.hpp"
#include "profcore/sample/write.hpp"
