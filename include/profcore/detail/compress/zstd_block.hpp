#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/compress/zstd_entropy.hpp"

namespace profcore::inline v1::detail {

/// Decodes the compressed blocks of one zstd frame (RFC 8878, section 3.1.1.3), which can reuse each other's codes.
/// Each step returns what is wrong, or null.
template <class = void>
class zstd_block_decoder {
 public:
  static constexpr std::size_t largest_block = std::size_t{128} << 10;

  void start_frame() noexcept {
    code_.forget();
    for (fse_table& table : tables_) table.is_set = false;
    recent_ = {1, 4, 8};
  }

  /// Appends the block to `out`, whose last `history` bytes it may copy from. `block` has `zstd_margin` around it.
  const char* decode(byte_span block, byte_buffer& out, std::size_t history) {
    if (const char* fault = read_literals(block)) return fault;
    if (block.empty()) return "a block has no count of sequences";
    const auto first = static_cast<std::size_t>(block[0]), second = static_cast<std::size_t>(block.data()[1]);
    const std::size_t count = first < 128   ? first
                              : first < 255 ? ((first - 128) << 8) + second
                                            : std::size_t{0x7f00} + load<std::uint16_t>(block.data() + 1);
    const std::size_t header = first < 128 ? 1 : first < 255 ? 2 : 3;
    if (count == 0 && block.size() == header) return out.put(literals_), nullptr;
    if (count == 0 || block.size() <= header) return "a block's size disagrees with its count of sequences";
    const auto modes = static_cast<unsigned>(block[header]);
    block = block.subspan(header + 1);
    for (unsigned field = 0; field < 3; ++field) {
      if (modes % 4 != 0 || !read_table(block, field, modes >> (6 - 2 * field) & 3))
        return "a code of sequences is invalid";
    }
    std::byte* const start = out.extend(largest_block + zstd_margin);
    std::byte* end = start;
    const char* const fault = run_sequences(reverse_bits(block), count, start - history, end);
    out.resize(static_cast<std::size_t>(end - out.data()));
    return fault;
  }

 private:
  enum field_index : unsigned { literal_length, offset, match_length };

  struct field_code {
    std::uint32_t first;
    unsigned most_accuracy, symbols;
    std::array<std::uint8_t, 53> extra_bits;
    fse_distribution predefined;
  };
  // clang-format off
  static constexpr field_code fields[] = {
      {0, 9, 36,
       {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
       {6, 36, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1,
                -1, -1, -1, -1}}},
      {1, 8, 32,
       {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
       {5, 29, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}}},
      {3, 9, 53,
       {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
       {6, 53, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}}}};
  // clang-format on

  const char* read_literals(byte_span& block) {
    enum : unsigned { raw, repeated, new_code, same_code };
    const auto head = load<std::uint64_t>(block.data());
    const auto type = static_cast<unsigned>(head & 3), format = static_cast<unsigned>(head >> 2 & 3);
    const auto bits = [&](unsigned from, unsigned count) {
      return to_size(head >> from) & ((std::size_t{1} << count) - 1);
    };
    const unsigned coded_width = format < 2 ? 10 : 6 + 4 * format, plain_width = format == 1 ? 12 : 20;
    const std::size_t size = type >= new_code  ? bits(4, coded_width)
                             : format % 2 == 0 ? bits(3, 5)
                                               : bits(4, plain_width);
    const std::size_t header = type >= new_code  ? (4 + 2 * coded_width) / 8
                               : format % 2 == 0 ? 1
                                                 : (4 + plain_width) / 8;
    const std::size_t stored = type == raw ? size : type == repeated ? 1 : bits(4 + coded_width, coded_width);
    if (size > largest_block || header + stored > block.size()) return "the literals are larger than their block";
    byte_span in = block.subspan(header, stored);
    block = block.subspan(header + stored);
    literals_ = in;
    if (type == raw) return nullptr;
    decoded_.resize(size + zstd_margin);
    const std::span<std::byte> room(decoded_.data(), size);
    literals_ = room;
    if (type == repeated) return std::fill(room.begin(), room.end(), in[0]), nullptr;
    if (type == new_code ? !code_.read(in) : !code_.is_set()) return "a code of literals is invalid";
    return (format == 0 ? code_.decode_one_stream(in, room) : code_.decode_four_streams(in, room))
               ? nullptr
               : "the literals don't fit their code";
  }

  bool read_table(byte_span& block, unsigned field, unsigned mode) {
    enum : unsigned { predefined, one_symbol, described, same };
    const field_code& code = fields[field];
    if (mode == same) return tables_[field].is_set;
    fse_distribution shares = mode == predefined ? code.predefined : fse_distribution{};
    if (mode == described && !shares.read(block, code.most_accuracy, code.symbols)) return false;
    if (mode == one_symbol) {
      if (block.empty() || static_cast<unsigned>(block[0]) >= code.symbols) return false;
      shares.symbols = static_cast<unsigned>(block[0]) + 1;
      shares.shares[shares.symbols - 1] = 1;
      block = block.subspan(1);
    }
    tables_[field].build(shares, code.first, code.extra_bits);
    return true;
  }

  /// Copies in steps of 16 bytes, and so up to 15 too many.
  PROFCORE_DETAIL_ALWAYS_INLINE static void copy_roughly(std::byte* to, const std::byte* from,
                                                         std::size_t size) noexcept {
    std::memcpy(to, from, 16);
    for (std::size_t done = 16; done < size; done += 16) std::memcpy(to + done, from + done, 16);
  }

  /// A match that overlaps itself repeats a pattern. Once 16 bytes of it stand, a multiple of its period lies far
  /// enough back to copy from.
  static void repeat_pattern(std::byte* to, std::size_t period, std::size_t size) noexcept {
    const std::byte* const from = to - period;
    for (std::size_t i = 0; i < 16; ++i) to[i] = from[i];
    if (size > 16) copy_roughly(to + 16, to + 16 - (15 / period + 1) * period, size - 16);
  }

  /// A sequence is some literals and then a match. `end` is where output goes, and moves past it.
  const char* run_sequences(reverse_bits in, std::size_t count, const std::byte* oldest, std::byte*& end) noexcept {
    const fse_state* lengths = &tables_[literal_length].states[in.take(tables_[literal_length].accuracy)];
    const fse_state* offsets = &tables_[offset].states[in.take(tables_[offset].accuracy)];
    const fse_state* matches = &tables_[match_length].states[in.take(tables_[match_length].accuracy)];
    const std::byte *literal = literals_.data(), *const last_literal = literal + literals_.size();
    // Each literal will be written, so only the matches can pass the end.
    std::size_t room = largest_block - literals_.size();
    std::byte* out = end;
    auto [newest, second, third] = recent_;
    while (true) {
      in.refill();
      const std::size_t coded = offsets->base + in.take(offsets->extra_bits);
      const std::size_t match = matches->base + in.take(matches->extra_bits);
      if (offsets->extra_bits + matches->extra_bits + lengths->extra_bits > 30) [[unlikely]]
        in.refill();
      const std::size_t length = lengths->base + in.take(lengths->extra_bits);
      if (coded > 3) {
        third = std::exchange(second, std::exchange(newest, coded - 3));
      } else if (const std::size_t choice = coded - (length != 0 ? 1 : 0); choice == 1) {
        std::swap(newest, second);
      } else if (choice != 0) {
        third = std::exchange(second, std::exchange(newest, choice == 2 ? third : newest - 1));
      }
      if (length > static_cast<std::size_t>(last_literal - literal) || match > room) [[unlikely]]
        return "a sequence is longer than its block";
      copy_roughly(out, literal, length);
      literal += length;
      out += length;
      if (newest - 1 >= static_cast<std::size_t>(out - oldest)) [[unlikely]]
        return "a match begins before the data";
      newest >= 16 ? copy_roughly(out, out - newest, match) : repeat_pattern(out, newest, match);
      out += match;
      room -= match;
      if (--count == 0) break;
      lengths = &tables_[literal_length].states[lengths->next + in.take(lengths->next_bits)];
      matches = &tables_[match_length].states[matches->next + in.take(matches->next_bits)];
      offsets = &tables_[offset].states[offsets->next + in.take(offsets->next_bits)];
    }
    recent_ = {newest, second, third};
    end = std::copy(literal, last_literal, out);
    return in.remaining() == 0 ? nullptr : "the sequences don't fit their code";
  }

  literal_code code_;
  std::array<fse_table, 3> tables_;
  std::array<std::size_t, 3> recent_ = {};
  byte_buffer decoded_;
  byte_span literals_;
};

}  // namespace profcore::inline v1::detail
