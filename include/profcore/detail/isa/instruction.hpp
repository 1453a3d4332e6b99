#pragma once

#include <cstdint>

#include "profcore/isa/instruction.hpp"

namespace profcore::inline v1::binary::detail {

using trace::instruction;
using trace::instruction_kind;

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
