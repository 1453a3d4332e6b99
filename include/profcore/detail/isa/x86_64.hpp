#pragma once

#include <cstdint>
#include <cstring>

#include "profcore/core/bytes.hpp"
#include "profcore/detail/isa/instruction.hpp"

namespace profcore::inline v1::binary::detail {

/// Finds the length and kind of one x86-64 instruction. Boundaries are those of LLVM's disassembler, for
/// which a leading `lock`, `xacquire` or `xrelease` is an instruction of its own.
class x86_64_decoder {
 public:
  /// Decodes the start of `code`, which is not empty.
  static decoded decode(byte_span code, std::uint64_t address) noexcept {
    std::uint8_t padded[lookahead] = {};
    const auto* start = reinterpret_cast<const std::uint8_t*>(code.data());
    if (code.size() < lookahead) start = static_cast<std::uint8_t*>(std::memcpy(padded, start, code.size()));
    x86_64_decoder decoder(start);
    const bool is_valid = decoder.read_instruction();
    const auto size = static_cast<std::uint8_t>(decoder.next_ - start);
    if (!is_valid || size > code.size() || size > longest) {
      return {{address, 0, size < code.size() ? size : static_cast<std::uint8_t>(code.size())}, false};
    }
    const unsigned bits = decoder.offset_bits_;
    return {{address, bits != 0 ? displaced(address + size, decoder.offset_, bits) : 0, size, decoder.kind_}};
  }

 private:
  using kind = instruction_kind;
  static constexpr std::size_t longest = 15, lookahead = 40;

  // What follows each opcode, 32 opcodes a row.
  //   .  nothing        b  8 bits     w  16 bits     e  24 bits      z  16 or 32 bits   v  16, 32 or 64 bits
  //   m  ModRM          B  m, then b  Z  m, then z   D  m, 32 bits   o  an address      r  ModRM without memory
  //   j  conditional jump by 8 bits   J  by z        p  prefix       *  see the code    x  invalid
  static constexpr char one_byte_map[] =
      "mmmmbzxxmmmmbzx*mmmmbzxxmmmmbzxx"
      "mmmmbzpxmmmmbzpxmmmmbzpxmmmmbzpx"
      "pppppppppppppppp................"
      "xx*mppppzZbB....jjjjjjjjjjjjjjjj"
      "BZxBmmmmmmmmmmm*..........x....."
      "oooo....bz......bbbbbbbbvvvvvvvv"
      "BB******e.**.bx*mmmmx*x.mmmmmmmm"
      "jjjjbbbb**x*....p.pp..**......**";
  static constexpr char two_byte_map[] =
      "mmmmx.....x.xm.Bmmmmmmmmmmmmmmmm"
      "rrrrxxxxmmmmmmmm......x.*x*xxxxx"
      "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
      "mmmmmmmmmmmmmmmmBBBBmmm.*mxxmmmm"
      "JJJJJJJJJJJJJJJJmmmmmmmmmmmmmmmm"
      "...mBmmm...mBmmmmmmmmmmmmmBmmmmm"
      "mmBmBBBm........mmmmmmmmmmmmmmmm"
      "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

  explicit x86_64_decoder(const std::uint8_t* start) noexcept : start_(start), next_(start) {}

  bool read_instruction() noexcept {
    for (;;) {
      const std::uint8_t byte = *next_++;
      if (one_byte_map[byte] != 'p') return read_one_byte(byte);
      if (stands_alone(byte)) return true;
      if (next_ == start_ + longest) return false;
      is_wide_ = (byte & 0xf8) == 0x48;  // REX counts only as the last prefix.
      is_narrow_ |= byte == 0x66;
      has_short_address_ |= byte == 0x67;
      has_repne_ |= byte == 0xf2;
    }
  }

  bool stands_alone(std::uint8_t prefix) const noexcept {
    if (prefix == 0xf0) return next_ == start_ + 1;
    if ((prefix & 0xfe) != 0xf2) return false;
    const std::uint8_t after = *next_;
    if (prefix == 0xf3 && after == 0x90) return false;  // pause
    const bool exchanges = (after & 0xfe) == 0x86 || (after & 0xf8) == 0x90;
    const bool stores = (after & 0xfe) == 0x88 || (after & 0xfe) == 0xc6;
    return after == 0xf0 || exchanges || (prefix == 0xf3 && stores);
  }

  bool read_one_byte(std::uint8_t opcode) noexcept {
    if (one_byte_map[opcode] != '*') return read_operands(one_byte_map[opcode]);
    switch (opcode) {
      case 0x0f:
        return read_two_byte(*next_++);
      case 0xc5:
        return read_extended(1, 1);
      case 0xc4:
        return read_extended(*next_ & 31, 2);
      case 0x62:
        return read_extended(*next_ & 7, 3);
      case 0x8f:
        return (*next_ & 0x38) != 0 ? read_extended(*next_ & 31, 2) : read_operands('m');
      case 0xd5:
        return read_rex2();
      case 0xe8:
        return read_branch(kind::call, 4);
      case 0xe9:
        return read_branch(kind::jump, word_size());
      case 0xeb:
        return read_branch(kind::jump, 1);
      case 0xc2:
      case 0xca:
        next_ += 2;
        [[fallthrough]];
      case 0xc3:
      case 0xcb:
      case 0xcf:
        kind_ = kind::ret;
        return true;
      default:
        return read_group(opcode);
    }
  }

  /// The opcodes whose meaning depends on the middle field of ModRM.
  bool read_group(std::uint8_t opcode) noexcept {
    const std::uint8_t modrm = *next_;
    const unsigned member = modrm >> 3 & 7;
    read_modrm();
    if (opcode == 0xc7 && modrm == 0xf8) return read_branch(kind::conditional_jump, word_size());  // xbegin
    if (opcode == 0xfe) return member < 2;
    if (opcode == 0xff) {
      if (member >= 2 && member <= 5) kind_ = member < 4 ? kind::call : kind::indirect_jump;
      return member != 7 && !(modrm >= 0xc0 && (member == 3 || member == 5));
    }
    if (opcode < 0xf6 && member != 0 && modrm != 0xf8) return false;
    if (opcode < 0xf6 || member < 2) next_ += (opcode & 1) != 0 ? word_size() : 1;
    return true;
  }

  bool read_two_byte(std::uint8_t opcode) noexcept {
    if (two_byte_map[opcode] != '*') return read_operands(two_byte_map[opcode]);
    if (opcode != 0x78) return read_extended(opcode == 0x38 ? 2 : 3, 0);
    if (*next_ >= 0xc0 && (is_narrow_ || has_repne_)) return skip(3);  // extrq and insertq
    return read_operands('m');
  }

  /// APX's prefix, which selects one of the two legacy maps.
  bool read_rex2() noexcept {
    const std::uint8_t payload = *next_++, opcode = *next_++;
    is_wide_ = (payload & 8) != 0;
    if ((payload & 0x80) != 0) return read_two_byte(opcode);
    const bool is_escape = opcode == 0x0f || opcode == 0x62 || opcode == 0xd5 || (opcode & 0xfe) == 0xc4;
    return !is_escape && read_one_byte(opcode);
  }

  /// An opcode of a numbered map, after the `payload` bytes of a VEX, EVEX or XOP prefix.
  bool read_extended(unsigned map, unsigned payload) noexcept {
    if (map == 4 && payload == 3) {
      is_wide_ = (next_[1] & 0x80) != 0;
      is_narrow_ = (next_[1] & 3) == 1;
    }
    next_ += payload;
    const std::uint8_t opcode = *next_++;
    switch (map) {
      case 1:
        return opcode == 0x77 || read_operands(two_byte_map[opcode] == 'B' ? 'B' : 'm');
      case 2:
      case 5:
      case 6:
      case 9:
        return read_operands('m');
      case 3:
      case 8:
        return read_operands('B');
      case 4:
        return read_promoted(opcode);
      case 7:
      case 10:
        return read_operands('D');
      default:
        return false;
    }
  }

  /// APX's EVEX forms of legacy instructions, which mostly keep their opcodes.
  bool read_promoted(std::uint8_t opcode) noexcept {
    if ((opcode & 0xfe) == 0xf6) return read_group(opcode);
    if (opcode == 0x24 || opcode == 0x2c) return read_operands('B');  // shld, shrd
    const char form = one_byte_map[opcode];
    return read_operands(form == 'B' || form == 'Z' ? form : 'm');
  }

  bool read_operands(char form) noexcept {
    if (form == 'm' || form == 'B' || form == 'Z' || form == 'D') read_modrm();
    switch (form) {
      case '.':
      case 'm':
        return true;
      case 'b':
      case 'B':
      case 'r':
        return skip(1);
      case 'w':
        return skip(2);
      case 'e':
        return skip(3);
      case 'D':
        return skip(4);
      case 'z':
      case 'Z':
        return skip(word_size());
      case 'v':
        return skip(is_wide_ ? 8 : word_size());
      case 'o':
        return skip(has_short_address_ ? 4 : 8);
      case 'j':
      case 'J':
        return read_branch(kind::conditional_jump, form == 'j' ? 1 : word_size());
      default:
        return false;
    }
  }

  void read_modrm() noexcept {
    const std::uint8_t modrm = *next_++;
    const unsigned mode = modrm >> 6;
    if (mode == 3) return;
    const unsigned base = ((modrm & 7) == 4 ? *next_++ : modrm) & 7;
    next_ += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
  }

  bool read_branch(kind meaning, unsigned size) noexcept {
    kind_ = meaning;
    offset_ = profcore::detail::load<std::uint32_t>(next_);
    offset_bits_ = 8 * size;
    return skip(size);
  }

  bool skip(unsigned size) noexcept {
    next_ += size;
    return true;
  }

  unsigned word_size() const noexcept { return is_narrow_ && !is_wide_ ? 2 : 4; }

  const std::uint8_t* start_;
  const std::uint8_t* next_;
  std::uint32_t offset_ = 0;
  unsigned offset_bits_ = 0;
  kind kind_ = kind::other;
  bool is_wide_ = false, is_narrow_ = false, has_short_address_ = false, has_repne_ = false;
};

}  // namespace profcore::inline v1::binary::detail
