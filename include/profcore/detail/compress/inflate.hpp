#pragma once

#include <cstdint>
#include <cstring>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/compress/checksum.hpp"

namespace profcore::inline v1::detail {

/// Gives the next chunk of an input, and an empty one at its end.
using chunk_source = function_ref<byte_span()>;

/// Reads bits from the lowest up. Past the end it supplies zeros, and `overrun()` becomes true.
class bit_reader {
 public:
  /// Makes at least 56 bits ready.
  PROFCORE_DETAIL_ALWAYS_INLINE void fill(chunk_source more) {
    if (chunk_.size() < 8) [[unlikely]] {
      *this = filled_slowly(*this, more);
      return;
    }
    bits_ |= load<std::uint64_t>(chunk_.data()) << count_;
    chunk_ = chunk_.subspan((63 - count_) / 8);
    count_ |= 56;
  }
  std::uint32_t peek(unsigned count) const noexcept {
    return static_cast<std::uint32_t>(bits_ & ((std::uint64_t{1} << count) - 1));
  }
  std::uint32_t take(unsigned count) noexcept {
    const std::uint32_t taken = peek(count);
    bits_ >>= count;
    count_ -= count;
    return taken;
  }
  std::uint32_t read(unsigned count, chunk_source more) {
    if (count_ < count) fill(more);
    return take(count);
  }
  void align() noexcept { take(count_ % 8); }
  bool overrun() const noexcept { return invented_ > count_; }
  bool at_end(chunk_source more) {
    fill(more);
    return invented_ >= count_;
  }

 private:
  // By value, so that the hot loop's copy never has its address taken and stays in registers.
  PROFCORE_DETAIL_NOINLINE static bit_reader filled_slowly(bit_reader in, chunk_source more) {
    for (; in.count_ < 56; in.count_ += 8) {
      if (in.chunk_.empty() && in.invented_ == 0) in.chunk_ = more();
      if (in.chunk_.empty()) {
        in.invented_ += 8;
      } else {
        in.bits_ |= static_cast<std::uint64_t>(in.chunk_[0]) << in.count_;
        in.chunk_ = in.chunk_.subspan(1);
      }
    }
    return in;
  }

  byte_span chunk_;
  std::uint64_t bits_ = 0;
  unsigned count_ = 0, invented_ = 0;
};

/// Decodes a canonical Huffman code: short codes by table, long ones by their range.
class huffman_decoder {
 public:
  static constexpr unsigned invalid = 0xfff;

  /// False if the lengths claim more codes than exist.
  bool build(const std::uint8_t* lengths, unsigned symbols) noexcept {
    std::memset(short_codes_, 0, sizeof short_codes_);
    std::memset(count_, 0, sizeof count_);
    for (unsigned symbol = 0; symbol < symbols; ++symbol) ++count_[lengths[symbol]];
    unsigned placed[16] = {};
    for (unsigned length = 1, code = 0, index = 0; length < 16; ++length) {
      first_code_[length] = code;
      first_index_[length] = index;
      if (code + count_[length] > 1U << length) return false;
      code = (code + count_[length]) * 2;
      index += count_[length];
    }
    for (unsigned symbol = 0; symbol < symbols; ++symbol) {
      const unsigned length = lengths[symbol];
      if (length == 0) continue;
      const unsigned rank = placed[length]++;
      by_code_[first_index_[length] + rank] = static_cast<std::uint16_t>(symbol);
      if (length > short_bits) continue;
      for (unsigned slot = reversed(first_code_[length] + rank, length); slot < 1U << short_bits;
           slot += 1U << length) {
        short_codes_[slot] = static_cast<std::uint16_t>(symbol << 4 | length);
      }
    }
    return true;
  }

  /// Needs 15 bits ready.
  PROFCORE_DETAIL_ALWAYS_INLINE unsigned decode(bit_reader& in) const noexcept {
    unsigned entry = short_codes_[in.peek(short_bits)];
    if (entry == 0) [[unlikely]]
      entry = find_long(in.peek(15));
    in.take(entry & 15);
    return entry >> 4;
  }

  static constexpr unsigned reversed(unsigned code, unsigned length) noexcept {
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
    return ((code & 0xff) << 8 | code >> 8) >> (16 - length);
  }

 private:
  static constexpr unsigned short_bits = 10;

  unsigned find_long(unsigned bits) const noexcept {
    const unsigned code = reversed(bits, 15);
    for (unsigned length = short_bits + 1; length < 16; ++length) {
      const unsigned rank = (code >> (15 - length)) - first_code_[length];
      if (rank < count_[length]) return unsigned{by_code_[first_index_[length] + rank]} << 4 | length;
    }
    return invalid << 4;
  }

  std::uint16_t short_codes_[1U << short_bits];  // Symbol, then 4 bits of length.
  std::uint16_t by_code_[288];
  unsigned count_[16], first_code_[16], first_index_[16];
};

/// The constants of RFC 1951.
namespace deflate_format {
inline constexpr std::size_t window = 32768, longest_match = 258;
inline constexpr std::uint16_t length_base[] = {3,  4,  5,  6,  7,  8,  9,  10, 11,  13,  15,  17,  19,  23, 27,
                                                31, 35, 43, 51, 59, 67, 83, 99, 115, 131, 163, 195, 227, 258};
inline constexpr std::uint8_t length_extra[] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2,
                                                2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 0};
inline constexpr std::uint8_t code_length_order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                     11, 4,  12, 3, 13, 2, 14, 1, 15};
constexpr unsigned distance_extra(unsigned symbol) { return symbol < 4 ? 0 : symbol / 2 - 1; }
constexpr unsigned distance_base(unsigned symbol) {
  return symbol < 4 ? symbol + 1 : ((2 + (symbol & 1)) << distance_extra(symbol)) + 1;
}
}  // namespace deflate_format

/// A DEFLATE decoder that can pause between symbols, so that it serves sections and streams alike.
class inflater {
 public:
  bit_reader& bits() noexcept { return in_; }
  bool finished() const noexcept { return state_ == state::between_blocks && last_block_; }
  /// Starts on another DEFLATE stream in the same input.
  void restart() noexcept { last_block_ = false; }

  /// Appends to `out` until it holds at least `target` bytes or the data ends. Matches refer back as
  /// far as `out[history]`. Returns what is wrong with the data, or null.
  const char* run(byte_buffer& out, std::size_t history, std::size_t target, chunk_source more) {
    out.reserve(target + deflate_format::longest_match + copy_step);
    const char* fault = nullptr;
    while (fault == nullptr && !finished() && out.size() < target && !in_.overrun()) {
      if (state_ == state::between_blocks) {
        fault = begin_block(more);
      } else if (state_ == state::coded) {
        fault = decode_symbols(out, history, target, more);
      } else if (stored_left_ == 0) {
        state_ = state::between_blocks;
      } else {
        --stored_left_;
        out.put(static_cast<char>(in_.read(8, more)));
      }
    }
    return in_.overrun() ? "it is cut short" : fault;
  }

 private:
  enum class state : std::uint8_t { between_blocks, stored, coded };
  static constexpr std::size_t copy_step = 16;

  const char* begin_block(chunk_source more) {
    last_block_ = in_.read(1, more) != 0;
    const std::uint32_t type = in_.read(2, more);
    state_ = type == 0 ? state::stored : state::coded;
    if (type == 0) {
      in_.align();
      stored_left_ = in_.read(16, more);
      return (stored_left_ ^ in_.read(16, more)) == 0xffff ? nullptr : "a stored block's length fails its check";
    }
    if (type == 2) return read_codes(more);
    if (type == 3) return "a block has an unknown type";
    std::uint8_t lengths[288];
    for (unsigned i = 0; i < 288; ++i) lengths[i] = i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
    literals_.build(lengths, 288);
    std::memset(lengths, 5, 30);
    distances_.build(lengths, 30);
    return nullptr;
  }

  const char* read_codes(chunk_source more) {
    constexpr const char* bad_code = "a block's Huffman code is invalid";
    const unsigned literals = in_.read(5, more) + 257;
    const unsigned distances = in_.read(5, more) + 1;
    const unsigned listed = in_.read(4, more) + 4;
    std::uint8_t lengths[288 + 32] = {};
    for (unsigned i = 0; i < listed; ++i) {
      lengths[deflate_format::code_length_order[i]] = static_cast<std::uint8_t>(in_.read(3, more));
    }
    if (!literals_.build(lengths, 19)) return bad_code;
    for (unsigned i = 0; i < literals + distances;) {
      in_.fill(more);
      const unsigned symbol = literals_.decode(in_);
      if (symbol > 18 || (symbol == 16 && i == 0)) return bad_code;
      const unsigned length = symbol < 16 ? symbol : symbol == 16 ? lengths[i - 1] : 0;
      const unsigned repeats = symbol < 16 ? 1 : symbol < 18 ? 3 + in_.take(symbol - 14) : 11 + in_.take(7);
      if (repeats > literals + distances - i) return bad_code;
      std::memset(lengths + i, static_cast<int>(length), repeats);
      i += repeats;
    }
    return literals_.build(lengths, literals) && distances_.build(lengths + literals, distances) ? nullptr
                                                                                                 : bad_code;
  }

  const char* decode_symbols(byte_buffer& out, std::size_t history, std::size_t target, chunk_source more) {
    using namespace deflate_format;
    bit_reader in = in_;
    std::byte* const start = out.data();
    std::size_t size = out.size();
    const char* fault = nullptr;
    while (size < target && !in.overrun()) {
      in.fill(more);
      const unsigned symbol = literals_.decode(in);
      if (symbol < 256) {
        start[size++] = static_cast<std::byte>(symbol);
        continue;
      }
      if (symbol == 256 || symbol > 285) {
        state_ = state::between_blocks;
        if (symbol != 256) fault = "a symbol is invalid";
        break;
      }
      const std::size_t length = length_base[symbol - 257] + in.take(length_extra[symbol - 257]);
      const unsigned code = distances_.decode(in);
      const std::size_t distance = code < 30 ? distance_base(code) + in.take(distance_extra(code)) : 0;
      if (distance - 1 >= size - history) {
        fault = "a match reaches before the start";
        break;
      }
      std::byte* const to = start + size;
      std::size_t done = 0, back = distance;
      if (distance < copy_step) [[unlikely]] {
        // The bytes repeat, so once there are enough of them any multiple of the distance will do.
        back = distance * (4 * copy_step / distance);
        for (; done < length && done < back; ++done) to[done] = (to - distance)[done];
      }
      for (; done < length; done += copy_step) std::memcpy(to + done, to + done - back, copy_step);
      size += length;
    }
    in_ = in;
    out.resize(size);
    return fault;
  }

  bit_reader in_;
  huffman_decoder literals_, distances_;
  std::uint32_t stored_left_ = 0;
  state state_ = state::between_blocks;
  bool last_block_ = false;
};

inline result<void> check_inflated_size(std::uint64_t plain_size, const byte_buffer& out, const limits& bounds,
                                        const char* field, location where) {
  if (plain_size > bounds.max_inflated_bytes || out.size() > bounds.max_inflated_bytes - plain_size) {
    return fail(errc::limit_exceeded, where,
                {field, " inflates past the limit of ", bounds.max_inflated_bytes, " bytes (max_inflated_bytes)"});
  }
  return {};
}

/// Appends to `out` the `plain_size` bytes that the zlib stream `packed` holds. `field` and `where` name it in
/// errors.
inline result<void> inflate_zlib(byte_span packed, std::uint64_t plain_size, byte_buffer& out, const limits& bounds,
                                 const char* field, location where) {
  constexpr std::uint64_t best_ratio = 1032;
  if (plain_size / best_ratio > packed.size()) {
    return fail(errc::malformed, where,
                {field, " claims ", plain_size, " bytes, more than ", packed.size(), " compressed bytes can hold"});
  }
  PROFCORE_DETAIL_TRY(check_inflated_size(plain_size, out, bounds, field, where));
  const auto damaged = [&](pieces why) {
    return fail(errc::malformed, where, {"cannot inflate ", field, ": ", concat(why)});
  };
  const auto more = [&] { return std::exchange(packed, {}); };
  inflater decoder;
  const std::uint32_t header = swap_bytes(static_cast<std::uint16_t>(decoder.bits().read(16, more)));
  if (header % 31 != 0 || (header & 0x8f20) != 0x0800) return damaged({"it has no zlib header"});
  const std::size_t start = out.size();
  if (const char* fault = decoder.run(out, start, start + to_size(plain_size) + 1, more)) return damaged({fault});
  if (out.size() - start != plain_size) {
    return damaged(
        {"expected ", plain_size, " bytes, found ", decoder.finished() ? "" : "at least ", out.size() - start});
  }
  decoder.bits().align();
  const std::uint32_t checksum = swap_bytes(decoder.bits().read(32, more));
  if (decoder.bits().overrun()) return damaged({"it is cut short"});
  if (checksum != adler32(out.bytes().subspan(start))) return damaged({"its checksum is wrong"});
  return {};
}

}  // namespace profcore::inline v1::detail
