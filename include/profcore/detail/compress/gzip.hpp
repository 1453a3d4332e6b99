#pragma once

#include <cstdint>

#include "profcore/detail/compress/checksum.hpp"
#include "profcore/detail/compress/inflate.hpp"

namespace profcore::inline v1::detail {

/// Unpacks a gzip file of one or more members (RFC 1952), chunk by chunk, in constant memory.
class gzip_decoder {
 public:
  /// The next chunk, valid until the next call; empty at the end.
  result<byte_span> next(chunk_source more) {
    bit_reader& in = inflater_.bits();
    for (;;) {
      if (!in_member_) {
        while (!in.at_end(more) && in.peek(8) == 0) in.take(8);  // Tape-style padding.
        if (in.at_end(more)) return byte_span{};
        if (!skip_header(more)) return damaged(in.overrun() ? "it is cut short" : "a member's header is invalid");
        inflater_.restart();
        window_.clear();
        checksum_ = member_size_ = 0;
        in_member_ = true;
      }
      if (window_.size() > deflate_format::window) window_.erase_front(window_.size() - deflate_format::window);
      const std::size_t start = window_.size();
      if (const char* fault = inflater_.run(window_, 0, start + chunk_size, more)) return damaged(fault);
      const byte_span chunk = window_.bytes().subspan(start);
      checksum_ = crc32(chunk, checksum_);
      member_size_ += static_cast<std::uint32_t>(chunk.size());
      unpacked_ += chunk.size();
      if (inflater_.finished()) {
        in.align();
        const std::uint32_t checksum = in.read(32, more);
        const std::uint32_t size = in.read(32, more);
        if (in.overrun()) return damaged("it is cut short");
        if (checksum != checksum_ || size != member_size_) return damaged("its checksum is wrong");
        in_member_ = false;
      }
      if (!chunk.empty()) return chunk;
    }
  }

 private:
  static constexpr std::size_t chunk_size = std::size_t{192} << 10;

  bool skip_header(chunk_source more) {
    constexpr std::uint32_t has_checksum = 2, has_extra = 4, has_name = 8, has_comment = 16;
    bit_reader& in = inflater_.bits();
    const auto skip = [&](std::uint32_t bytes) {
      for (; bytes > 0; --bytes) in.read(8, more);
    };
    if (in.read(24, more) != 0x088b1f) return false;
    const std::uint32_t flags = in.read(8, more);
    skip(6);
    if ((flags & has_extra) != 0) skip(in.read(16, more));
    for (const std::uint32_t text_field : {has_name, has_comment}) {
      while ((flags & text_field) != 0 && in.read(8, more) != 0) {
      }
    }
    if ((flags & has_checksum) != 0) skip(2);
    return !in.overrun();
  }

  diagnostic damaged(const char* why) {
    return fail(inflater_.bits().overrun() ? errc::truncated : errc::malformed, at_offset(unpacked_),
                {"cannot unpack the gzip data beyond this point: ", why});
  }

  inflater inflater_;
  byte_buffer window_;
  std::uint64_t unpacked_ = 0;
  std::uint32_t checksum_ = 0, member_size_ = 0;
  bool in_member_ = false;
};

}  // namespace profcore::inline v1::detail
