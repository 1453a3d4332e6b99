#pragma once

#include "profcore/detail/compress/decompress.hpp"
#include "profcore/detail/compress/gzip.hpp"
#include "profcore/detail/compress/inflate.hpp"

namespace profcore::inline v1::detail {

PROFCORE_DEFINITION result<void> decompress(compression method, byte_span packed, std::uint64_t plain_size,
                                            byte_buffer& out, const limits& bounds, const char* field,
                                            location where) {
  if (method != compression::zlib) return fail(errc::unsupported, where, {field, " is compressed with zstd"});
  return inflate_zlib(packed, plain_size, out, bounds, field, where);
}

struct decompressor::state {
  gzip_decoder gzip;
};

PROFCORE_DEFINITION decompressor::decompressor(compression, const limits&) : state_(make_owned<state>()) {}

PROFCORE_DEFINITION result<byte_span> decompressor::next(source more) { return state_->gzip.next(more); }

}  // namespace profcore::inline v1::detail
