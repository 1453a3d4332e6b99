#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include "profcore/core/bytes.hpp"

namespace profcore::inline v1::detail {

// The two entropy codes of zstd (RFC 8878, section 4). Each function that can fail returns false.

/// Readable bytes that every stream has before and after it, so that reads need no test of their own.
inline constexpr std::size_t zstd_margin = 32;

/// Reads a stream from its last bit to its first.
class reverse_bits {
 public:
  explicit reverse_bits(byte_span stream) noexcept
      : at_(stream.data() + stream.size() - 8), floor_(stream.data() - 16) {
    // The highest set bit marks the end. A stream without one starts out overrun.
    const auto last = static_cast<std::uint8_t>(at_[7]);
    used_ = static_cast<unsigned>(std::countl_zero(last)) + 1;
    if (stream.empty() || last == 0) at_ = floor_;
    refill();
  }

  /// Makes at least 56 bits ready.
  PROFCORE_DETAIL_ALWAYS_INLINE void refill() noexcept {
    at_ = std::max(at_ - used_ / 8, floor_);
    used_ %= 8;
    bits_ = load<std::uint64_t>(at_) << used_;
  }
  PROFCORE_DETAIL_ALWAYS_INLINE std::size_t peek(unsigned count) const noexcept {
    return to_size(bits_ >> 1 >> (63 - count));
  }
  PROFCORE_DETAIL_ALWAYS_INLINE std::size_t take(unsigned count) noexcept {
    const std::size_t taken = peek(count);
    bits_ <<= count;
    used_ += count;
    return taken;
  }

  /// Negative once more was taken than the stream holds.
  std::ptrdiff_t remaining() const noexcept { return (at_ - floor_ - 8) * 8 - static_cast<std::ptrdiff_t>(used_); }

 private:
  const std::byte *at_, *floor_;
  std::uint64_t bits_ = 0;
  unsigned used_ = 0;
};

/// The share of each symbol in a table of `1 << accuracy` states. A share of -1 is less than one state.
struct fse_distribution {
  unsigned accuracy = 0, symbols = 0;
  std::array<std::int16_t, 53> shares = {};

  /// Takes a description from the front of `in`.
  bool read(byte_span& in, unsigned most_accuracy, std::size_t most_symbols) noexcept {
    std::size_t position = 0;
    const auto take = [&](unsigned count) {
      const std::uint32_t word = load<std::uint32_t>(in.data() + std::min(position / 8, in.size()));
      return word >> (std::exchange(position, position + count) % 8) & ((1U << count) - 1);
    };
    accuracy = take(4) + 5;
    if (accuracy > most_accuracy) return false;
    for (std::uint32_t left = 1U << accuracy; left > 0;) {
      // Of the values up to `left + 1`, the smallest are one bit shorter.
      const auto width = static_cast<unsigned>(std::bit_width(left + 1));
      const std::uint32_t short_values = (1U << width) - 2 - left;
      std::uint32_t value = take(width - 1);
      if (value >= short_values && take(1) != 0) value += (1U << (width - 1)) - short_values;
      if (symbols >= most_symbols) return false;
      shares[symbols++] = static_cast<std::int16_t>(static_cast<int>(value) - 1);
      left -= value == 0 ? 1 : value - 1;
      for (std::uint32_t zeros = 3; value == 1 && zeros == 3 && symbols < most_symbols; symbols += zeros)
        zeros = take(2);
    }
    if (position > in.size() * 8) return false;
    in = in.subspan((position + 7) / 8);
    return true;
  }
};

/// A state gives the number `base` plus `extra_bits` bits, and leads to the state `next` plus `next_bits` bits.
struct fse_state {
  std::uint32_t base;
  std::uint16_t next;
  std::uint8_t next_bits, extra_bits;
};

struct fse_table {
  unsigned accuracy = 0;
  bool is_set = false;
  std::array<fse_state, 512> states;

  /// Symbol 0 stands for `first`, and each has a range of `extra_bits[symbol]` bits, which the next continues.
  void build(const fse_distribution& from, std::uint32_t first, std::span<const std::uint8_t> extra_bits) noexcept {
    accuracy = from.accuracy;
    is_set = true;
    const std::uint32_t size = 1U << accuracy, step = size / 2 + size / 8 + 3;
    std::array<std::uint8_t, 512> symbol_at = {};
    std::array<std::uint32_t, 53> bases = {}, uses = {};
    std::uint32_t rare_start = size, position = 0;
    for (unsigned symbol = 0; symbol < from.symbols; ++symbol) {
      bases[symbol] = std::exchange(first, first + (1U << extra_bits[symbol]));
      uses[symbol] = from.shares[symbol] < 0 ? 1 : static_cast<std::uint32_t>(from.shares[symbol]);
      if (from.shares[symbol] < 0) symbol_at[--rare_start] = static_cast<std::uint8_t>(symbol);
    }
    for (unsigned symbol = 0; symbol < from.symbols; ++symbol) {
      for (int i = 0; i < from.shares[symbol]; ++i) {
        symbol_at[position] = static_cast<std::uint8_t>(symbol);
        do {
          position = (position + step) & (size - 1);
        } while (position >= rare_start);
      }
    }
    for (std::uint32_t i = 0; i < size; ++i) {
      const std::uint8_t symbol = symbol_at[i];
      const std::uint32_t use = uses[symbol]++, bits = accuracy + 1 - static_cast<unsigned>(std::bit_width(use));
      states[i] = {bases[symbol], static_cast<std::uint16_t>((use << bits) - size), static_cast<std::uint8_t>(bits),
                   extra_bits[symbol]};
    }
  }
};

/// The Huffman code of a block's literals.
class literal_code {
 public:
  bool is_set() const noexcept { return is_set_; }
  void forget() noexcept { is_set_ = false; }

  /// Takes a description from the front of `in`.
  bool read(byte_span& in) noexcept {
    if (in.empty()) return false;
    const auto header = static_cast<std::size_t>(in[0]);
    const bool is_direct = header >= 128;
    const std::size_t size = is_direct ? (header - 126) / 2 : header;
    if (size >= in.size()) return false;
    weights listed;
    for (std::size_t i = 0; is_direct && i < header - 127; ++i)
      listed.add(static_cast<std::uint32_t>(in[1 + i / 2]) >> (i % 2 == 0 ? 4 : 0) & 15);
    if (!is_direct && !read_coded_weights(in.subspan(1, size), listed)) return false;
    in = in.subspan(1 + size);
    return is_set_ = build(listed);
  }

  bool decode_one_stream(byte_span in, std::span<std::byte> out) const noexcept {
    return finish(reverse_bits(in), out.data(), out.data() + out.size());
  }

  bool decode_four_streams(byte_span in, std::span<std::byte> out) const noexcept {
    const std::size_t quarter = (out.size() + 3) / 4;
    if (in.size() < 6 || 3 * quarter > out.size()) return false;
    std::size_t starts[5] = {6, 0, 0, 0, in.size()};
    for (std::size_t i = 0; i < 3; ++i) starts[i + 1] = starts[i] + load<std::uint16_t>(in.data() + 2 * i);
    if (starts[3] > in.size()) return false;
    const auto stream = [&](std::size_t i) {
      return reverse_bits(in.subspan(starts[i], starts[i + 1] - starts[i]));
    };
    reverse_bits a = stream(0), b = stream(1), c = stream(2), d = stream(3);
    std::byte* const first = out.data();
    std::size_t done = 0;
    while (3 * quarter + done + symbols_a_refill <= out.size()) {
      a.refill(), b.refill(), c.refill(), d.refill();
      for (const std::size_t end = done + symbols_a_refill; done < end; ++done) {
        first[done] = take(a);
        first[quarter + done] = take(b);
        first[2 * quarter + done] = take(c);
        first[3 * quarter + done] = take(d);
      }
    }
    return finish(a, first + done, first + quarter) && finish(b, first + quarter + done, first + 2 * quarter) &&
           finish(c, first + 2 * quarter + done, first + 3 * quarter) &&
           finish(d, first + 3 * quarter + done, first + out.size());
  }

 private:
  static constexpr unsigned longest = 11, symbols_a_refill = 56 / longest;

  struct weights {
    std::array<std::uint8_t, 260> of = {};
    std::size_t size = 0;

    void add(std::uint32_t weight) noexcept { of[size++] = static_cast<std::uint8_t>(weight); }
  };
  struct entry {
    std::byte symbol;
    std::uint8_t bits;
  };

  /// Two states take turns, until one would need bits from before the stream's start.
  static bool read_coded_weights(byte_span in, weights& out) noexcept {
    static constexpr std::uint8_t no_extra_bits[longest + 1] = {};
    fse_distribution shares;
    if (!shares.read(in, 6, longest + 1)) return false;
    fse_table table;
    table.build(shares, 0, no_extra_bits);
    reverse_bits bits(in);
    std::size_t now = bits.take(table.accuracy), other = bits.take(table.accuracy);
    if (bits.remaining() < 0) return false;
    for (; bits.remaining() >= 0 && out.size < 255; std::swap(now, other)) {
      out.add(table.states[now].base);
      bits.refill();
      now = table.states[now].next + bits.take(table.states[now].next_bits);
    }
    out.add(table.states[now].base);
    return out.size <= 255;
  }

  /// The last symbol's weight is the one that completes the code.
  bool build(weights& listed) noexcept {
    std::uint32_t total = 0;
    for (std::size_t i = 0; i < listed.size; ++i) total += 1U << listed.of[i] >> 1;
    const auto depth = static_cast<unsigned>(std::bit_width(total));
    if (total == 0 || depth > longest || !std::has_single_bit((1U << depth) - total)) return false;
    listed.add(static_cast<std::uint32_t>(std::bit_width((1U << depth) - total)));
    entry* next = table_.data();
    for (unsigned weight = 1; weight <= depth; ++weight) {
      const unsigned bits = depth + 1 - weight;
      for (std::size_t i = 0; i < listed.size; ++i) {
        if (listed.of[i] == weight)
          next = std::fill_n(next, 1U << (longest - bits),
                             entry{static_cast<std::byte>(i), static_cast<std::uint8_t>(bits)});
      }
    }
    return true;
  }

  PROFCORE_DETAIL_ALWAYS_INLINE std::byte take(reverse_bits& in) const noexcept {
    const entry found = table_[in.peek(longest)];
    in.take(found.bits);
    return found.symbol;
  }

  bool finish(reverse_bits in, std::byte* out, const std::byte* end) const noexcept {
    for (; out != end; ++out) {
      in.refill();
      *out = take(in);
    }
    return in.remaining() == 0;
  }

  std::array<entry, std::size_t{1} << longest> table_;
  bool is_set_ = false;
};

}  // namespace profcore::inline v1::detail
