#pragma once

// The counts of one function.

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "profcore/detail/instr/counts.hpp"

namespace profcore::inline v1::instr {

/// What a value site records.
enum class value_kind : std::uint8_t {
  call_target,  ///< The value is the `name_hash` of a function, or 0 if it is unknown.
  memop_size,   ///< The value is the size of a `memcpy` or its like, rounded.
  vtable,       ///< The value is the `name_hash` of a vtable, or 0.
};

/// Every `value_kind`, in order.
inline constexpr value_kind value_kinds[] = {value_kind::call_target, value_kind::memop_size, value_kind::vtable};

/// How often one value was seen.
struct value_count {
  std::uint64_t value = 0;
  std::uint64_t count = 0;

  friend bool operator==(const value_count&, const value_count&) = default;
};

/// The values seen at one place in a function.
using value_site = std::span<const value_count>;

/// The counts of one function. It is a view, and owns nothing.
struct record {
  std::string_view name = {};
  std::uint64_t hash = 0;                         ///< Of the function's control flow.
  std::span<const std::uint64_t> counters = {};   ///< At least one.
  std::span<const std::uint8_t> bitmap = {};      ///< MC/DC test vectors.
  std::span<const std::uint8_t> uniformity = {};  ///< For GPU code, one bit a counter.
  std::array<std::span<const value_site>, 3> sites_by_kind = {};
  std::uint64_t name_hash = 0;  ///< Set by readers. A merger does not need it.

  /// The sites of one kind, in the compiler's order.
  std::span<const value_site> sites(value_kind kind) const noexcept {
    return sites_by_kind[static_cast<std::uint8_t>(kind)];
  }

  /// Whether the hash marks a record of the context-sensitive pass.
  bool is_context_sensitive() const noexcept { return (hash >> 60 & 1) != 0; }
  /// A first counter of 2^64-1 marks a function as hot, and 2^64-2 as warm, in place of real counts.
  bool has_pseudo_counts() const noexcept { return !counters.empty() && counters[0] >= detail::pseudo_warm; }

  /// The largest counter.
  std::uint64_t max_count() const noexcept {
    std::uint64_t largest = 0;
    for (const std::uint64_t count : counters) largest = std::max(largest, count);
    return largest;
  }
  /// The sum of the counters, which stops at 2^64-1.
  std::uint64_t total_count() const noexcept { return detail::total_of(counters); }
};

namespace detail {
/// What a record takes in a profile, besides its name and its counts.
inline constexpr std::uint64_t record_overhead = 2 * sizeof(record);
}  // namespace detail

}  // namespace profcore::inline v1::instr
