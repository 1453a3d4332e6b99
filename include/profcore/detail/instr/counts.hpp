#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "profcore/core/bytes.hpp"
#include "profcore/detail/base/arithmetic.hpp"

namespace profcore::inline v1::instr::detail {

using namespace profcore::detail;
using profcore::detail::load;  // Or instr::load would hide it.

inline constexpr std::size_t value_kind_count = 3;
inline constexpr std::size_t most_values_a_site = 255;

inline constexpr std::uint64_t pseudo_hot = max_u64, pseudo_warm = max_u64 - 1, largest_count = max_u64 - 2;
/// At one count a cycle, a run would need most of a year to pass this.
inline constexpr std::uint64_t largest_count_of_a_run = std::uint64_t{1} << 56;

inline std::uint64_t total_of(std::span<const std::uint64_t> counters) noexcept {
  std::uint64_t total = 0;
  for (const std::uint64_t count : counters) total = saturating_add(total, count);
  return total;
}

}  // namespace profcore::inline v1::instr::detail
