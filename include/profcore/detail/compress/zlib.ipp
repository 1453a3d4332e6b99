#pragma once

#include "profcore/detail/compress/inflate.hpp"
#include "profcore/detail/compress/zlib.hpp"

namespace profcore::inline v1::detail {

PROFCORE_DEFINITION result<void> decompress_zlib(byte_span packed, std::uint64_t plain_size, byte_buffer& out,
                                                 const limits& bounds, const char* field, location where) {
  return inflate_zlib(packed, plain_size, out, bounds, field, where);
}

}  // namespace profcore::inline v1::detail
