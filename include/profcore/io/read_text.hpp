#pragma once

// Reading a side file.

#include <string>

#include "profcore/core/options.hpp"
#include "profcore/detail/io/erased.hpp"

namespace profcore::inline v1 {

namespace detail {
PROFCORE_API result<std::string> read_all_text(stream_ref in, const limits& bounds);
}  // namespace detail

/// All of a side file, such as a list of inputs or symbols, decoded as profiles are: gzip and zstd are unpacked,
/// UTF-16 becomes UTF-8, and a byte-order mark is dropped.
template <stream Stream>
result<std::string> read_text(Stream&& in, const limits& bounds = {}) {
  return detail::read_all_text(in, bounds);
}

}  // namespace profcore::inline v1
