#pragma once

// Undoing compression for a reader that does not.

#include <string_view>

#include "profcore/core/options.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/io/erased.hpp"

namespace profcore::inline v1 {
namespace detail {
class input;
}  // namespace detail

/// Another stream's content, with gzip, zstd, UTF-16 and a byte-order mark undone. Other content passes as it is.
/// The readers of the narrow headers, such as `instr::scan_raw` and `sample::read_as_text`, need it for such files.
/// `read`, `load` and `scan` do this themselves.
class decompressed_stream {
 public:
  /// `in` must outlive it.
  template <stream Stream>
    requires(!std::same_as<Stream, decompressed_stream>)
  explicit decompressed_stream(Stream& in, const limits& bounds = {}) : decompressed_stream(bounds, in) {}

  /// The next chunk, valid until the next call; empty at the end.
  PROFCORE_API result<byte_span> next();
  /// That of the other stream.
  PROFCORE_API std::string_view name() const noexcept;

 private:
  PROFCORE_API decompressed_stream(const limits& bounds, detail::stream_ref in);

  detail::owned<detail::input> content_;
};

}  // namespace profcore::inline v1
