#pragma once

// The errors of a narrow header's reader, which takes one format and decodes nothing.

#include <string_view>

#include "profcore/core/diagnostic.hpp"
#include "profcore/detail/compress/decompress.hpp"
#include "profcore/io/file_format.hpp"

namespace profcore::inline v1::detail {

PROFCORE_DETAIL_COLD inline diagnostic refuse_other_format(std::string_view wanted, std::string_view found) {
  return fail(errc::unsupported, at_offset(0), {"format: expected ", wanted, ", found ", found});
}

/// For a file that begins with `head`, and is compressed or has a byte-order mark or is UTF-16.
PROFCORE_DETAIL_COLD inline diagnostic refuse_undecoded(std::string_view wanted, std::string_view head) {
  if (const char* const tool = other_compressor(head))
    return refuse_other_format(wanted,
                               concat({"a file compressed with ", tool, "; unpack it with '", tool, " -d'"}));
  return refuse_other_format(wanted,
                             concat({compression_of(head) ? "a compressed file" : "UTF-16 or a byte-order mark",
                                     "; read it through a decompressed_stream"}));
}

}  // namespace profcore::inline v1::detail
