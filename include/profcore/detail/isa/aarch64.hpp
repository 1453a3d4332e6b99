#pragma once

#include <cstdint>

#include "profcore/core/bytes.hpp"
#include "profcore/detail/isa/instruction.hpp"

namespace profcore::inline v1::binary::detail {

/// Decodes the start of `code`, which is not empty. Every word counts as an instruction, so that no
/// extension of the architecture can hide code.
inline decoded decode_aarch64(byte_span code, std::uint64_t address) noexcept {
  using kind = instruction_kind;
  static constexpr struct {
    std::uint32_t mask, value;
    kind meaning;
    std::uint8_t offset_shift, offset_bits;
  } branches[] = {
      {0xfc000000, 0x94000000, kind::call, 0, 26},              // bl
      {0xfc000000, 0x14000000, kind::jump, 0, 26},              // b
      {0xff000000, 0x54000000, kind::conditional_jump, 5, 19},  // b.cond, bc.cond
      {0x7e000000, 0x34000000, kind::conditional_jump, 5, 19},  // cbz, cbnz
      {0x7e000000, 0x36000000, kind::conditional_jump, 5, 14},  // tbz, tbnz
      {0x7e000000, 0x74000000, kind::conditional_jump, 5, 9},   // cb<cond>
      {0xfeff0000, 0xd61f0000, kind::indirect_jump, 0, 0},      // br, braa, ...
      {0xfeff0000, 0xd63f0000, kind::call, 0, 0},               // blr, blraa, ...
      {0xffff0000, 0xd65f0000, kind::ret, 0, 0},                // ret, retaa, ...
      {0xffdf0000, 0xd69f0000, kind::ret, 0, 0},                // eret, drps
      {0xffc0001f, 0x5500001f, kind::ret, 0, 0},                // retaasppc, retabsppc
  };
  if (code.size() < 4) return {{address, 0, 1}, false};
  // Code is little-endian even where data is not.
  const auto word = profcore::detail::load<std::uint32_t>(code.data());
  if ((word & 0x1c000000) != 0x14000000) return {{address, 0, 4}};
  for (const auto& branch : branches) {
    if ((word & branch.mask) != branch.value) continue;
    const bool direct = branch.offset_bits != 0;
    return {{address, direct ? displaced(address, word >> branch.offset_shift, branch.offset_bits, 4) : 0, 4,
             branch.meaning}};
  }
  return {{address, 0, 4}};
}

}  // namespace profcore::inline v1::binary::detail
