#pragma once

// Branch recordings of Linux perf: to counters, and with the binary, to a sample profile.

#include "profcore/common.hpp"

#include "profcore/sample.hpp"
#include "profcore/trace/aggregator.hpp"
#include "profcore/trace/compactor.hpp"
#include "profcore/trace/counter_reader.hpp"
#include "profcore/trace/counter_writer.hpp"
#include "profcore/trace/elf_symbolizer.hpp"
#include "profcore/trace/generate.hpp"
#include "profcore/trace/reader.hpp"

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/symbol/debug_lookup.ipp"
#endif
