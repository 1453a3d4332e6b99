#pragma once

// Instrumentation profiles: raw, indexed and text.

#include "profcore/codec/read_text.hpp"
#include "profcore/codec/report_json.hpp"
#include "profcore/instr/correlation.hpp"
#include "profcore/instr/merger.hpp"
#include "profcore/instr/overlap.hpp"
#include "profcore/instr/scan.hpp"
#include "profcore/instr/summary.hpp"
#include "profcore/instr/write.hpp"
#include "profcore/io/mapped_file.hpp"
