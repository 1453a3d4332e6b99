#pragma once

#include <algorithm>
#include <cstdint>

#include "profcore/core/result.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/compress/xxh64.hpp"
#include "profcore/detail/compress/zstd_block.hpp"

namespace profcore::inline v1::detail {

/// Unpacks a series of zstd frames (RFC 8878), one block at a time. It can go on after its source has run dry.
template <class = void>
class zstd_decoder {
 public:
  /// Appends a block to `out`, which must still end in the last `window()` bytes that were appended. False if
  /// `more` gave nothing first.
  result<bool> next_block(byte_buffer& out, function_ref<byte_span()> more) {
    while (gather(more)) {
      const byte_span part = held_.bytes().subspan(zstd_margin, wanted_);
      const bool is_block = step_ == step::block;
      PROFCORE_DETAIL_TRY(is_block ? read_block(part, out) : read_header(part));
      filled_ = 0;
      if (is_block) return true;
    }
    return false;
  }

  /// How far back a match may reach.
  std::uint64_t window() const noexcept { return window_; }
  bool is_between_frames() const noexcept { return step_ == step::magic && filled_ == 0; }

  PROFCORE_DETAIL_COLD diagnostic damaged(const char* why, errc code = errc::malformed) const {
    return fail(code, at_offset(unpacked_), {"cannot unpack the zstd data beyond this point: ", why});
  }

 private:
  enum class step : std::uint8_t {
    magic,
    skipped_size,
    skipped,
    descriptor,
    frame_header,
    block_header,
    block,
    checksum
  };
  enum block_type : std::uint8_t { raw, repeated, compressed };
  static constexpr std::size_t largest_block = zstd_block_decoder<>::largest_block;

  /// Collects the `wanted_` bytes of the next step, with the margins that the block decoder needs.
  bool gather(function_ref<byte_span()> more) {
    held_.resize(wanted_ + 2 * zstd_margin);
    while (filled_ < wanted_) {
      if (chunk_.empty()) chunk_ = more();
      if (chunk_.empty()) return false;
      const std::size_t taken = std::min(wanted_ - filled_, chunk_.size());
      std::memcpy(held_.data() + zstd_margin + std::exchange(filled_, filled_ + taken), chunk_.data(), taken);
      chunk_ = chunk_.subspan(taken);
    }
    std::memset(held_.data(), 0, zstd_margin);
    std::memset(held_.data() + zstd_margin + wanted_, 0, zstd_margin);
    return true;
  }

  result<void> expect(step next, std::size_t size) noexcept {
    step_ = next;
    wanted_ = size;
    return {};
  }

  result<void> read_header(byte_span part) {
    const auto word = load<std::uint32_t>(part.data());
    switch (step_) {
      case step::magic:
        if (word >> 4 == 0x184d2a5) return expect(step::skipped_size, 4);
        return word == 0xfd2fb528 ? expect(step::descriptor, 1) : damaged("what follows is not a frame");
      case step::skipped_size:
        to_skip_ = word;
        [[fallthrough]];
      case step::skipped: {
        const std::size_t size = std::min<std::size_t>(to_skip_, largest_block);
        to_skip_ -= size;
        return size != 0 ? expect(step::skipped, size) : expect(step::magic, 4);
      }
      case step::descriptor:
        descriptor_ = word;
        if ((word & 8) != 0) return damaged("a frame's header is invalid");
        return expect(step::frame_header, (is_one_segment() ? 0 : 1) + dictionary_bytes() + size_bytes());
      case step::frame_header:
        return start_frame(part.data());
      case step::block_header:
        block_header_ = word;
        if (type() > compressed || block_size() > largest_block) return damaged("a block's header is invalid");
        return expect(step::block, type() == repeated ? 1 : block_size());
      default:
        if (word != static_cast<std::uint32_t>(checksum_.digest())) return damaged("its checksum is wrong");
        return expect(step::magic, 4);
    }
  }

  result<void> start_frame(const std::byte* at) {
    if (!is_one_segment()) {
      const auto coded = static_cast<std::uint64_t>(*at++);
      window_ = (8 + coded % 8) << (7 + coded / 8);
    }
    if (std::any_of(at, at + dictionary_bytes(), [](std::byte each) { return each != std::byte{0}; }))
      return damaged("it needs a dictionary; unpack it with 'zstd -d -D DICTIONARY'", errc::unsupported);
    declared_size_ = load<std::uint64_t>(at + dictionary_bytes()) + (size_bytes() == 2 ? 256 : 0);
    if (is_one_segment()) window_ = declared_size_;
    frame_size_ = 0;
    checksum_ = {};
    blocks_.start_frame();
    return expect(step::block_header, 3);
  }

  result<void> read_block(byte_span block, byte_buffer& out) {
    const std::size_t start = out.size();
    if (type() == raw) {
      out.put(block);
    } else if (type() == repeated) {
      out.put_repeated(static_cast<char>(block[0]), block_size());
    } else if (const char* fault =
                   blocks_.decode(block, out, to_size(std::min<std::uint64_t>(frame_size_, start)))) {
      return damaged(fault);
    }
    const byte_span made = out.bytes().subspan(start);
    frame_size_ += made.size();
    unpacked_ += made.size();
    if (has_checksum()) checksum_.add(made);
    if (block_header_ % 2 == 0) return expect(step::block_header, 3);
    if (size_bytes() != 0 && frame_size_ != declared_size_)
      return damaged("a frame's size is not the one in its header");
    return expect(has_checksum() ? step::checksum : step::magic, 4);
  }

  bool is_one_segment() const noexcept { return (descriptor_ & 32) != 0; }
  bool has_checksum() const noexcept { return (descriptor_ & 4) != 0; }
  std::size_t dictionary_bytes() const noexcept { return 1U << (descriptor_ % 4) >> 1; }
  std::size_t size_bytes() const noexcept {
    return descriptor_ >= 64 || is_one_segment() ? 1U << (descriptor_ / 64) : 0;
  }
  unsigned type() const noexcept { return block_header_ >> 1 & 3; }
  std::size_t block_size() const noexcept { return block_header_ >> 3; }

  zstd_block_decoder<> blocks_;
  xxh64 checksum_;
  byte_buffer held_;
  byte_span chunk_;
  step step_ = step::magic;
  std::size_t wanted_ = 4, filled_ = 0, to_skip_ = 0;
  std::uint32_t descriptor_ = 0, block_header_ = 0;
  std::uint64_t window_ = 0, declared_size_ = 0, frame_size_ = 0, unpacked_ = 0;
};

}  // namespace profcore::inline v1::detail
