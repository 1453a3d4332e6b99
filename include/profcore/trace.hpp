// Recordings of Linux perf: to counters, and with the binary, to a sample profile.
#pragma once

#include "profcore/common.hpp"

#include "profcore/sample/layout.hpp"
#include "profcore/sample/normalize.hpp"
#include "profcore/sample/summary.hpp"
#include "profcore/sample/write.hpp"
#include "profcore/symbol/elf_symbolizer.hpp"
#include "profcore/trace/aggregator.hpp"
#include "profcore/trace/compactor.hpp"
#include "profcore/trace/counter_reader.hpp"
#include "profcore/trace/counter_writer.hpp"
#include "profcore/trace/fit.hpp"
#include "profcore/trace/generate.hpp"
#include "profcore/trace/reader.hpp"
#include "profcore/trace/vtable_loads.hpp"

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/sample/binary_format.ipp"
#include "profcore/detail/sample/layout.ipp"
#include "profcore/detail/sample/normalize.ipp"
#include "profcore/detail/sample/profile.ipp"
#include "profcore/detail/sample/summary.ipp"
#include "profcore/detail/sample/write.ipp"
#include "profcore/detail/symbol/dwarf_sites.ipp"
#include "profcore/detail/symbol/elf_symbolizer.ipp"
#include "profcore/detail/symbol/symbol_lists.ipp"
#include "profcore/detail/trace/aggregator.ipp"
#include "profcore/detail/trace/compactor.ipp"
#include "profcore/detail/trace/counter_reader.ipp"
#include "profcore/detail/trace/counter_writer.ipp"
#include "profcore/detail/trace/fit.ipp"
#include "profcore/detail/trace/generate.ipp"
#include "profcore/detail/trace/reader.ipp"
#include "profcore/detail/trace/vtable_loads.ipp"
#endif
