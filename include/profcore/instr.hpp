#pragma once

// Instrumentation profiles: raw, indexed and text, and the heap profiles that indexed ones can hold.

#include "profcore/common.hpp"

#include "profcore/instr/correlation.hpp"
#include "profcore/instr/heap.hpp"
#include "profcore/instr/hot_functions.hpp"
#include "profcore/instr/indexed.hpp"
#include "profcore/instr/local_names.hpp"
#include "profcore/instr/merger.hpp"
#include "profcore/instr/options_of.hpp"
#include "profcore/instr/order.hpp"
#include "profcore/instr/overlap.hpp"
#include "profcore/instr/raw.hpp"
#include "profcore/instr/read.hpp"
#include "profcore/instr/report_json.hpp"
#include "profcore/instr/scan.hpp"
#include "profcore/instr/summary.hpp"
#include "profcore/instr/supplement.hpp"
#include "profcore/instr/survey.hpp"
#include "profcore/instr/text.hpp"
#include "profcore/instr/write.hpp"

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/instr/correlation.ipp"
#include "profcore/detail/instr/heap/heap_sum.ipp"
#include "profcore/detail/instr/heap/print.ipp"
#include "profcore/detail/instr/heap/read.ipp"
#include "profcore/detail/instr/merger.ipp"
#include "profcore/detail/instr/options_of.ipp"
#include "profcore/detail/instr/order.ipp"
#include "profcore/detail/instr/overlap.ipp"
#include "profcore/detail/instr/profile.ipp"
#include "profcore/detail/instr/read.ipp"
#include "profcore/detail/instr/report_json.ipp"
#include "profcore/detail/instr/summary.ipp"
#include "profcore/detail/instr/supplement.ipp"
#include "profcore/detail/instr/survey.ipp"
#include "profcore/detail/instr/write.ipp"
#include "profcore/detail/object/object_file.ipp"
#include "profcore/detail/symbol/debug_lookup.ipp"
#endif
