#pragma once

#include <algorithm>
#include <cstdint>

#include "profcore/detail/isa/aarch64.hpp"
#include "profcore/detail/isa/x86_64.hpp"
#include "profcore/detail/object/elf.hpp"

namespace profcore::inline v1::binary::detail {

inline bool has_decoder(const elf_file& program) noexcept {
  return program.machine() == elf_machine::x86_64 || program.machine() == elf_machine::aarch64;
}

/// Whether the bytes before an offset in the file can be a call. They can't on a processor without a decoder.
template <class = void>
bool follows_call(const elf_file& program, std::uint64_t offset) {
  constexpr std::size_t longest = 8;
  for (std::size_t size = 2; size <= std::min<std::uint64_t>(longest, offset) && offset <= program.bytes().size();
       ++size) {
    const byte_span code = program.bytes().subspan(to_size(offset) - size, size);
    const decoded last = program.machine() == elf_machine::x86_64                 ? x86_64_decoder::decode(code, 0)
                         : program.machine() == elf_machine::aarch64 && size == 4 ? decode_aarch64(code, 0)
                                                                                  : decoded{};
    if (last.is_valid && last.kind == instruction_kind::call && last.size == size) return true;
  }
  return false;
}

}  // namespace profcore::inline v1::binary::detail
