#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/compress/zlib.hpp"

namespace profcore::inline v1::detail {

enum class compression : std::uint8_t { gzip, zstd };

/// The compression of a file that begins with `head`, if it has one.
inline std::optional<compression> compression_of(std::string_view head) noexcept {
  if (head.starts_with("\x1f\x8b")) return compression::gzip;
  // pzstd begins with a frame to skip.
  if (head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("P*M\x18")) return compression::zstd;
  return std::nullopt;
}

/// The tool that made a file which `decompressor` can't unpack, or null.
inline const char* other_compressor(std::string_view head) noexcept {
  return head.starts_with("\xfd\x37zXZ") ? "xz" : head.starts_with("BZh91A") ? "bzip2" : nullptr;
}

/// As `decompress_zlib`.
PROFCORE_API result<void> decompress_zstd(byte_span packed, std::uint64_t plain_size, byte_buffer& out,
                                          const limits& bounds, const char* field, location where);

/// Unpacks gzip or zstd data of any length, in memory that doesn't grow with it.
class decompressor {
 public:
  /// Gives the next packed bytes, which stay valid until it is called again, or none at the end.
  using source = function_ref<byte_span()>;

  PROFCORE_API decompressor(compression method, const limits& bounds);

  /// The next chunk, valid until the next call; empty at the end.
  PROFCORE_API result<byte_span> next(source more);
  /// The same for zstd that may stop anywhere, as `perf record -z` writes it. When `more` gives nothing, so does
  /// this, and a later call goes on where it stopped.
  PROFCORE_API result<byte_span> next_of_open_zstd(source more);

  struct state;

 private:
  owned<state> state_;
};

}  // namespace profcore::inline v1::detail
