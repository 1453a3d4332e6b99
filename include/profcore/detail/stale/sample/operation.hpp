#pragma once

#include <cstdint>

#include "profcore/core/bytes.hpp"
#include "profcore/detail/match/arithmetic.hpp"

namespace profcore::inline v1::stale::detail {

/// What an instruction does, in terms that survive another choice of registers and another place in the binary.
struct operation {
  std::uint64_t loose = 0;   ///< Its opcode.
  std::uint64_t strict = 0;  ///< With its small constants, such as the offset of a member.
  bool is_padding = false;
};

inline operation aarch64_operation(byte_span code, bool is_branch) noexcept {
  if (code.size() != 4) return {};
  const auto word = profcore::detail::load<std::uint32_t>(code.data());
  constexpr std::uint32_t nop = 0xd503201f, register_bits = 0x3ff;
  const bool holds_address = is_branch || (word & 0x1f000000) == 0x10000000;  // A branch, `adr` or `adrp`.
  const std::uint32_t opcode = holds_address ? word >> 26 & 0x27 : word >> 22;
  return {opcode, profcore::detail::match::mix(opcode, holds_address ? 0 : word & ~register_bits), word == nop};
}

inline operation x86_operation(byte_span code, bool is_branch) noexcept {
  const auto at = [&](std::size_t i) { return i < code.size() ? static_cast<unsigned>(code[i]) : 0U; };
  std::size_t next = 0;
  while (at(next) >> 4 == 4 || at(next) == 0x66 || at(next) == 0x2e || at(next) == 0xf2 || at(next) == 0xf3) ++next;
  unsigned opcode = at(next++);
  if (opcode == 0x0f) opcode = 0x100 | at(next++);
  if (opcode == 0xc5 || opcode == 0xc4) {  // A VEX prefix.
    next += opcode == 0xc5 ? 1 : 2;
    opcode = 0x100 | at(next++);
  }
  const bool is_padding = opcode == 0x90 || opcode == 0xcc || opcode == 0x11f;
  if (opcode >> 4 == 0x7 || opcode >> 4 == 0x18) opcode = 0x70 | (opcode & 14);  // A condition, or its opposite.
  if (opcode == 0xeb) opcode = 0xe9;
  const bool names_register = opcode >> 4 == 0x5 || opcode >> 4 == 0xb;
  if (names_register) opcode &= ~7U;
  if (!names_register && !is_branch && next < code.size()) {
    const unsigned operands = at(next++);
    const bool is_group =
        opcode >> 2 == 0x20 || opcode >> 1 == 0x60 || opcode >> 2 == 0x34 || (opcode & ~9U) == 0xf6;
    opcode |= (operands < 0xc0 ? 0x200U : 0U) | (is_group ? (operands >> 3 & 7) << 10 : 0U);
    const bool has_index = operands < 0xc0 && (operands & 7) == 4;
    // The stack's slots change with every edit, and the distances to globals with every link.
    if ((has_index && (at(next) & 7) == 4) || (operands & 0xc7) == 5) next = code.size();
    if (has_index) ++next;
  }
  std::uint64_t constants = 0;
  for (std::size_t i = code.size(); i > next && !is_branch; --i) constants = constants << 8 | at(i - 1);
  const bool is_address =
      code.size() >= next + 4 && (constants >> 16 & 0xffff) != 0 && (constants >> 16 & 0xffff) != 0xffff;
  return {opcode, profcore::detail::match::mix(opcode, is_address ? 0 : constants), is_padding};
}

}  // namespace profcore::inline v1::stale::detail
