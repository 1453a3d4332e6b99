#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/compress/checksum.hpp"
#include "profcore/detail/compress/inflate.hpp"

namespace profcore::inline v1::detail {

/// Writes bits from the lowest up.
class bit_writer {
 public:
  explicit bit_writer(byte_buffer& out) noexcept : out_(&out) {}

  void put(std::uint64_t bits, unsigned count) {
    bits_ |= bits << count_;
    count_ += count;
    if (count_ < 32) return;
    out_->put_u32(static_cast<std::uint32_t>(bits_));
    bits_ >>= 32;
    count_ -= 32;
  }

  /// Pads to a whole byte, after which the buffer may be appended to directly.
  byte_buffer& aligned() {
    for (unsigned done = 0; done < count_; done += 8) out_->put(static_cast<char>(bits_ >> done));
    bits_ = count_ = 0;
    return *out_;
  }

 private:
  byte_buffer* out_;
  std::uint64_t bits_ = 0;
  unsigned count_ = 0;
};

/// Counts symbols, then gives them a canonical Huffman code.
template <unsigned Symbols, unsigned LongestCode>
struct huffman_encoder {
  std::uint32_t counts[Symbols] = {};
  std::uint8_t lengths[Symbols] = {};
  std::uint16_t codes[Symbols] = {};

  void build() {
    // Flattening the counts until the tree fits costs a fraction of a percent, and only on skewed blocks.
    for (unsigned shift = 0; !measure(shift);) ++shift;
    unsigned code = 0;
    for (unsigned length = 1; length <= LongestCode; ++length, code *= 2) {
      for (unsigned symbol = 0; symbol < Symbols; ++symbol) {
        if (lengths[symbol] == length)
          codes[symbol] = static_cast<std::uint16_t>(huffman_decoder::reversed(code++, length));
      }
    }
  }

  std::size_t coded_bits() const noexcept {
    std::size_t bits = 0;
    for (unsigned symbol = 0; symbol < Symbols; ++symbol) bits += std::size_t{counts[symbol]} * lengths[symbol];
    return bits;
  }

  /// The number of lengths to send, leaving off unused symbols at the end.
  unsigned used(unsigned at_least) const noexcept {
    unsigned count = Symbols;
    while (count > at_least && lengths[count - 1] == 0) --count;
    return count;
  }

  void put(bit_writer& out, unsigned symbol) const { out.put(codes[symbol], lengths[symbol]); }

 private:
  bool measure(unsigned shift) {
    std::uint32_t weight[2 * Symbols], parent[2 * Symbols], symbol_of[Symbols], leaves = 0;
    std::uint32_t rising[Symbols];
    std::iota(rising, rising + Symbols, 0U);
    std::sort(rising, rising + Symbols,
              [&](std::uint32_t a, std::uint32_t b) { return std::pair(counts[a], a) < std::pair(counts[b], b); });
    for (unsigned i = 0; i < Symbols; ++i) {
      if (counts[rising[i]] == 0 && i + 2 < Symbols)
        continue;  // zlib takes only complete codes: two symbols or more.
      symbol_of[leaves] = rising[i];
      weight[leaves++] = counts[rising[i]] >> shift | (shift != 0 ? 1 : 0);
    }
    // Leaves and joined nodes each come in rising order, so the lightest is at the front of one of them.
    std::uint32_t nodes = leaves;
    for (std::uint32_t leaf = 0, joined = leaves; nodes < 2 * leaves - 1; ++nodes) {
      weight[nodes] = 0;
      for (int side = 0; side < 2; ++side) {
        const bool is_leaf = leaf < leaves && (joined == nodes || weight[leaf] <= weight[joined]);
        const std::uint32_t lightest = is_leaf ? leaf++ : joined++;
        weight[nodes] += weight[lightest];
        parent[lightest] = nodes;
      }
    }
    std::uint32_t depth[2 * Symbols] = {};
    for (std::uint32_t node = nodes - 1; node-- > 0;) {
      depth[node] = depth[parent[node]] + 1;
      if (depth[node] > LongestCode) return false;
      if (node < leaves) lengths[symbol_of[node]] = static_cast<std::uint8_t>(depth[node]);
    }
    return true;
  }
};

/// One deflate block: literals and matches are collected, then coded or, if that gains nothing, stored.
template <class = void>
class deflate_block {
 public:
  bool is_full() const noexcept { return tokens_.size() >= 32768; }

  void add_literal(std::byte value) { add({static_cast<std::uint16_t>(value), 0, 0, 0}); }

  void add_match(unsigned length, unsigned distance) {
    const unsigned code = length == 258 ? 28 : logarithmic_code(length - 3, 2);
    const unsigned far = logarithmic_code(distance - 1, 1);
    add({static_cast<std::uint16_t>(257 + code),
         static_cast<std::uint16_t>(distance - deflate_format::distance_base(far)),
         static_cast<std::uint8_t>(length - deflate_format::length_base[code]), static_cast<std::uint8_t>(far)});
    ++distances_.counts[far];
    extra_bits_ += deflate_format::length_extra[code] + deflate_format::distance_extra(far);
  }

  /// `plain` is what the tokens stand for.
  void write(bit_writer& out, byte_span plain, bool is_last) {
    add({256, 0, 0, 0});
    literals_.build();
    distances_.build();
    describe_codes();
    const std::size_t bits =
        74 + extra_bits_ + literals_.coded_bits() + distances_.coded_bits() + header_.coded_bits();
    if (bits / 8 >= plain.size() + 5) return write_stored(out, plain, is_last);
    out.put(is_last ? 5 : 4, 3);
    write_header(out);
    for (const token& each : tokens_) {
      literals_.put(out, each.symbol);
      if (each.symbol <= 256) continue;
      out.put(each.extra, deflate_format::length_extra[each.symbol - 257]);
      distances_.put(out, each.distance_symbol);
      out.put(each.distance_extra, deflate_format::distance_extra(each.distance_symbol));
    }
  }

 private:
  struct token {
    std::uint16_t symbol, distance_extra;
    std::uint8_t extra, distance_symbol;
  };

  /// Codes grow with the logarithm of the value, in `1 << fine_bits` steps for each doubling.
  static unsigned logarithmic_code(unsigned value, unsigned fine_bits) noexcept {
    const unsigned shift = 31 - static_cast<unsigned>(std::countl_zero(value >> fine_bits | 1));
    return (shift << fine_bits) + (value >> shift);
  }

  static unsigned repeat_bits(unsigned symbol) noexcept { return symbol < 16 ? 0 : symbol == 18 ? 7 : symbol - 14; }

  void add(token next) {
    tokens_.push_back(next);
    ++literals_.counts[next.symbol];
  }

  void describe_codes() {
    const unsigned literals = literals_.used(257), all = literals + distances_.used(1);
    const auto length_at = [&](unsigned i) {
      return i < literals ? literals_.lengths[i] : distances_.lengths[i - literals];
    };
    for (unsigned i = 0, run = 0; i < all; i += run) {
      const unsigned length = length_at(i);
      const unsigned longest = length == 0 ? 138 : i > 0 && length_at(i - 1) == length ? 6 : 1;
      for (run = 1; run < longest && i + run < all && length_at(i + run) == length;) ++run;
      if (run < 3) run = 1;
      const unsigned symbol = run == 1 ? length : length != 0 ? 16 : run < 11 ? 17 : 18;
      const unsigned extra = run == 1 ? 0 : run - (symbol == 18 ? 11 : 3);
      code_lengths_.push_back({static_cast<std::uint16_t>(symbol), 0, static_cast<std::uint8_t>(extra), 0});
      ++header_.counts[symbol];
      extra_bits_ += repeat_bits(symbol);
    }
    header_.build();
  }

  void write_header(bit_writer& out) const {
    unsigned sent = 19;
    while (sent > 4 && header_.lengths[deflate_format::code_length_order[sent - 1]] == 0) --sent;
    out.put(literals_.used(257) - 257, 5);
    out.put(distances_.used(1) - 1, 5);
    out.put(sent - 4, 4);
    for (unsigned i = 0; i < sent; ++i) out.put(header_.lengths[deflate_format::code_length_order[i]], 3);
    for (const token& each : code_lengths_) {
      header_.put(out, each.symbol);
      out.put(each.extra, repeat_bits(each.symbol));
    }
  }

  static void write_stored(bit_writer& out, byte_span plain, bool is_last) {
    do {
      const auto size = static_cast<std::uint16_t>(plain.size() < 0xffff ? plain.size() : 0xffff);
      out.put(is_last && size == plain.size() ? 1 : 0, 3);
      byte_buffer& bytes = out.aligned();
      bytes.put_u16(size);
      bytes.put_u16(static_cast<std::uint16_t>(~size));
      bytes.put(plain.first(size));
      plain = plain.subspan(size);
    } while (!plain.empty());
  }

  std::vector<token> tokens_, code_lengths_;
  huffman_encoder<286, 15> literals_;
  huffman_encoder<30, 15> distances_;
  huffman_encoder<19, 7> header_;
  std::size_t extra_bits_ = 0;
};

/// Finds earlier copies of the bytes at a position, through chains of positions with the same next four bytes.
template <class = void>
class match_finder {
 public:
  struct match {
    unsigned length = 0, distance = 0;
  };

  match_finder(byte_span plain, unsigned most_tries)
      : plain_(plain),
        most_tries_(most_tries),
        slots_(plain.size() < window ? std::bit_ceil(plain.size() + 1) : window),
        links_(2 * slots_) {}

  /// The longest match found at `at`, if it is longer than `to_beat`. Positions must not go back.
  match find(std::size_t at, unsigned to_beat) {
    const std::size_t left = plain_.size() - at;
    const auto longest =
        static_cast<unsigned>(left < deflate_format::longest_match ? left : deflate_format::longest_match);
    if (longest <= to_beat) return {};
    // With few tries, the inside of a long match is seldom found again.
    if (constexpr std::size_t kept = 8; most_tries_ < kept && at > linked_ + kept) linked_ = at - kept;
    for (; linked_ <= at; ++linked_) link(linked_);
    const std::byte* const here = &plain_[at];
    match best{to_beat, 0};
    std::uint32_t candidate = previous(at);
    for (unsigned tries = to_beat < 32 ? most_tries_ : most_tries_ / 4; tries > 0 && best.length < longest;
         --tries) {
      const std::uint32_t distance = static_cast<std::uint32_t>(at + 1) - candidate;
      if (distance - 1 >= window - 1 || distance > at) break;
      const std::byte* const there = here - distance;
      if (load<std::uint32_t>(there + best.length - 3) == load<std::uint32_t>(here + best.length - 3)) {
        const unsigned length = common_length(here, there, longest);
        if (length > best.length) best = {length, distance};
      }
      candidate = previous(at - distance);
    }
    return best.distance != 0 ? best : match{};
  }

 private:
  static constexpr std::size_t window = deflate_format::window;

  static unsigned common_length(const std::byte* a, const std::byte* b, unsigned longest) noexcept {
    unsigned length = 0;
    for (; length + 8 <= longest; length += 8) {
      const std::uint64_t difference = load<std::uint64_t>(a + length) ^ load<std::uint64_t>(b + length);
      if (difference != 0) return length + static_cast<unsigned>(std::countr_zero(difference)) / 8;
    }
    while (length < longest && a[length] == b[length]) ++length;
    return length;
  }

  std::uint32_t& previous(std::size_t at) noexcept { return links_[slots_ + (at & (slots_ - 1))]; }

  void link(std::size_t at) noexcept {
    std::uint32_t& latest = links_[(load<std::uint32_t>(&plain_[at]) * 0x9e3779b1U >> 17) & (slots_ - 1)];
    previous(at) = std::exchange(latest, static_cast<std::uint32_t>(at + 1));
  }

  byte_span plain_;
  unsigned most_tries_;
  std::size_t slots_, linked_ = 0;
  std::vector<std::uint32_t> links_;  // The head of each chain, then each position's predecessor; both plus one.
};

/// Appends `plain` to `out` as a zlib stream. The bytes depend on `plain` alone, but are not zlib's own.
/// Fewer tries for each match are faster, and compress less.
template <class = void>
void deflate_zlib(byte_span plain, byte_buffer& out, unsigned most_tries = 48) {
  constexpr unsigned too_short = 3;
  out.put("\x78\x9c");
  bit_writer bits(out);
  match_finder<> finder(plain, most_tries);
  std::size_t at = 0;
  auto found = finder.find(at, too_short);
  do {
    deflate_block<> block;
    const std::size_t start = at;
    while (at < plain.size() && !block.is_full()) {
      // A match gives way to a longer one that starts a byte later.
      const auto later = finder.find(at + 1, found.length != 0 ? found.length : too_short);
      if (found.length == 0 || later.length != 0) {
        block.add_literal(plain[at++]);
        found = later;
      } else {
        block.add_match(found.length, found.distance);
        at += found.length;
        found = finder.find(at, too_short);
      }
    }
    block.write(bits, plain.subspan(start, at - start), at == plain.size());
  } while (at < plain.size());
  bits.aligned().put_u32(swap_bytes(adler32(plain)));
}

template <class = void>
void deflate_gzip(byte_span plain, byte_buffer& out) {
  byte_buffer zlib;
  deflate_zlib(plain, zlib);
  // gzip has the same blocks as zlib, between another header and another checksum.
  out.put(std::string_view("\x1f\x8b\x08\0\0\0\0\0\0\xff", 10));
  out.put(zlib.bytes().subspan(2, zlib.size() - 6));
  out.put_u32(crc32(plain));
  out.put_u32(static_cast<std::uint32_t>(plain.size()));
}

}  // namespace profcore::inline v1::detail
