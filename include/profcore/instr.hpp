#pragma once

// Instrumentation profiles: raw, indexed and text.

#include "profcore/common.hpp"

#include "profcore/instr/correlation.hpp"
#include "profcore/instr/merger.hpp"
#include "profcore/instr/overlap.hpp"
#include "profcore/instr/scan.hpp"
#include "profcore/instr/summary.hpp"
#include "profcore/instr/write.hpp"
