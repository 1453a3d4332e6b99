#pragma once

// The names that every part shares. Each part's header includes this one.

#include "profcore/core/config.hpp"
#include "profcore/core/name_hash.hpp"
#include "profcore/core/options.hpp"
#include "profcore/core/printable.hpp"
#include "profcore/core/result.hpp"
#include "profcore/core/summary.hpp"
#include "profcore/io/detect_format.hpp"
#include "profcore/io/executor.hpp"
#include "profcore/io/file_sink.hpp"
#include "profcore/io/file_stream.hpp"
#include "profcore/io/input_list.hpp"
#include "profcore/io/inputs.hpp"
#include "profcore/io/json.hpp"
#include "profcore/io/mapped_file.hpp"
#include "profcore/io/merge.hpp"
#include "profcore/io/overwrite_guard.hpp"
#include "profcore/io/read_text.hpp"
#include "profcore/io/rolling_merge.hpp"
#include "profcore/io/sink.hpp"
#include "profcore/io/stream.hpp"

#if PROFCORE_DETAIL_WITH_DEFINITIONS
#include "profcore/detail/compress/decompress.ipp"
#include "profcore/detail/io/detect_format.ipp"
#include "profcore/detail/io/executor.ipp"
#include "profcore/detail/io/file_sink.ipp"
#include "profcore/detail/io/file_stream.ipp"
#include "profcore/detail/io/input_list.ipp"
#include "profcore/detail/io/inputs.ipp"
#include "profcore/detail/io/json.ipp"
#include "profcore/detail/io/mapped_file.ipp"
#include "profcore/detail/io/overwrite_guard.ipp"
#include "profcore/detail/io/read_text.ipp"
#include "profcore/detail/io/rolling_merge.ipp"
#endif
