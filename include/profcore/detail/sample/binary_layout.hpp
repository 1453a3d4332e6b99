#pragma once

#include <cstddef>
#include <cstdint>

#include "profcore/sample/binary_format.hpp"

namespace profcore::inline v1::sample::detail {

inline constexpr std::uint64_t raw_magic = 0x5350524f463432ff, extensible_magic = 0x5350524f46343204;
inline constexpr std::uint32_t binary_version = 103;
inline constexpr std::size_t section_entry_size = 32;

}  // namespace profcore::inline v1::sample::detail
