#pragma once

// The names that every part shares. Each part's header includes this one.

#include "profcore/core/config.hpp"
#include "profcore/core/name_hash.hpp"
#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/core/summary.hpp"
#include "profcore/io/detect_format.hpp"
#include "profcore/io/executor.hpp"
#include "profcore/io/file_sink.hpp"
#include "profcore/io/file_stream.hpp"
#include "profcore/io/json.hpp"
#include "profcore/io/mapped_file.hpp"
#include "profcore/io/merge.hpp"
#include "profcore/io/read_text.hpp"
#include "profcore/io/report_json.hpp"
#include "profcore/io/sink.hpp"
#include "profcore/io/stream.hpp"

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/compress/decompress.ipp"
#include "profcore/detail/io/detect_format.ipp"
#include "profcore/detail/io/read_text.ipp"
#endif
