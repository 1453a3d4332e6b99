#pragma once

#include <cstdint>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/base/byte_buffer.hpp"

namespace profcore::inline v1::detail {

/// Appends to `out` the `plain_size` bytes that `packed` holds, as a section of a file does. `field` and `where`
/// name it in errors.
PROFCORE_API result<void> decompress_zlib(byte_span packed, std::uint64_t plain_size, byte_buffer& out,
                                          const limits& bounds, const char* field, location where);

}  // namespace profcore::inline v1::detail
