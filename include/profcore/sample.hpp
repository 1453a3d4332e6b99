#pragma once

// Sample profiles: AutoFDO and CSSPGO.
#include "profcore/sample/layout.hpp"
#include "profcore/sample/normalize.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/sample/summary.hpp"
#include "profcore/sample/write.hpp"
