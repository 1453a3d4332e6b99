// Machine instructions, as far as profiles need them.
#pragma once

#include <cstdint>

namespace profcore::inline v1::trace {

/// What an instruction does to the flow of control.
enum class instruction_kind : std::uint8_t {
  other,
  call,  ///< Direct or indirect.
  ret,
  jump,  ///< Direct and unconditional.
  indirect_jump,
  conditional_jump,
};

/// One instruction of `size` bytes, at its link-time address.
struct instruction {
  std::uint64_t address = 0;
  std::uint64_t target = 0;  ///< Where a direct call or jump goes, and 0 for any other instruction.
  std::uint8_t size = 0;
  instruction_kind kind = instruction_kind::other;

  friend bool operator==(const instruction&, const instruction&) = default;
};

}  // namespace profcore::inline v1::trace
