#pragma once

// Finding a file's format by its content.

#include "profcore/core/bytes.hpp"
#include "profcore/core/result.hpp"
#include "profcore/io/file_format.hpp"
#include "profcore/io/file_stream.hpp"

namespace profcore::inline v1 {

/// The format of a file that begins with `head`, seen through compression and UTF-16. 256 KiB are enough.
PROFCORE_API result<file_format> detect_format(byte_span head);

/// The same for a file or pipe. It consumes nothing.
PROFCORE_API result<file_format> detect_format(file_stream& in);

}  // namespace profcore::inline v1
