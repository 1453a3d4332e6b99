#pragma once

// All of profcore. Each of these headers can also be included alone.

#include "profcore/bolt.hpp"
#include "profcore/coverage.hpp"
#include "profcore/instr.hpp"
#include "profcore/sample.hpp"
#include "profcore/stale.hpp"
#include "profcore/trace.hpp"
#include "profcore/view.hpp"
