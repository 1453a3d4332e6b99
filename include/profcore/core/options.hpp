#pragma once

// What every reader can be told.

#include <cstdint>
#include <functional>

#include "profcore/core/diagnostic.hpp"

namespace profcore::inline v1 {

/// Bounds on what one input may ask for. Passing one is `errc::limit_exceeded`.
struct limits {
  /// A binary profile, which is held whole, read from a file whose size is known.
  std::uint64_t max_file_bytes = std::uint64_t{16} << 30;
  /// The same from a pipe, a compressed file or a user's stream.
  std::uint64_t max_buffered_bytes = std::uint64_t{3} << 29;
  /// One compressed section, once inflated; a zstd window; and what a record may claim to hold.
  std::uint64_t max_inflated_bytes = std::uint64_t{3} << 29;
  /// A line of text, and the number of frames in a call stack.
  std::uint64_t max_line_bytes = std::uint64_t{32} << 20;
  /// Inlinees within inlinees, and any other structure that nests.
  std::uint32_t max_nesting = 1000;
  /// The memory of what one input is read into, whatever its format and size.
  std::uint64_t max_result_bytes = std::uint64_t{4} << 30;
};

/// Takes each warning. An empty one drops them.
using warning_handler = std::function<void(const diagnostic&)>;

/// What every family's `read`, `load` and `scan` take.
struct read_options {
  profcore::limits limits = {};
  warning_handler on_warning = {};
};

namespace detail {

PROFCORE_DETAIL_COLD inline void warn(const warning_handler& handler, const diagnostic& warning) {
  if (handler) handler(warning);
}

}  // namespace detail
}  // namespace profcore::inline v1
