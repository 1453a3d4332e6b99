#pragma once

#include <cstdint>

namespace profcore::inline v1::binary::detail {

/// What an instruction does to the flow of control.
enum class instruction_kind : std::uint8_t {
  other,
  call,  ///< Direct or indirect.
  ret,
  jump,  ///< Direct and unconditional.
  indirect_jump,
  conditional_jump,
};

struct instruction {
  std::uint64_t address = 0;
  std::uint64_t target = 0;  ///< Where a direct call or jump goes, and 0 for any other instruction.
  std::uint8_t size = 0;
  instruction_kind kind = instruction_kind::other;

  friend bool operator==(const instruction&, const instruction&) = default;
};

/// A decoder's answer. For bytes that are no instruction, `size` says how many to pass over.
struct decoded : instruction {
  bool is_valid = true;
};

/// `address` plus the signed number in the low `bits` of `field`, times `scale`.
constexpr std::uint64_t displaced(std::uint64_t address, std::uint64_t field, unsigned bits,
                                  unsigned scale = 1) noexcept {
  const std::uint64_t sign = std::uint64_t{1} << (bits - 1);
  return address + (((field & (2 * sign - 1)) ^ sign) - sign) * scale;
}

}  // namespace profcore::inline v1::binary::detail
