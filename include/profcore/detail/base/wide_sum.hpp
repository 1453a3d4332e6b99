#pragma once

#include <compare>
#include <cstdint>

#include "profcore/detail/base/arithmetic.hpp"

namespace profcore::inline v1::detail {

/// A sum of counts that cannot overflow, so that shares of it are right however large the counts are.
class wide_sum {
 public:
  constexpr wide_sum() noexcept = default;
  constexpr wide_sum(std::uint64_t count) noexcept : low_(count) {}

  constexpr wide_sum& operator+=(wide_sum other) noexcept {
    low_ += other.low_;
    high_ += other.high_ + (low_ < other.low_ ? 1 : 0);
    return *this;
  }

  /// Stops at 2^64-1.
  constexpr std::uint64_t saturated() const noexcept { return high_ != 0 ? max_u64 : low_; }
  constexpr double real() const noexcept { return static_cast<double>(high_) * 0x1p64 + static_cast<double>(low_); }

  /// From 0 to 1 for a part of `whole`, and 0 of nothing.
  constexpr double share_of(wide_sum whole) const noexcept { return whole.real() == 0 ? 0 : real() / whole.real(); }
  /// The same in percent. It multiplies first, so that 7 of 100 is exactly 7.
  constexpr double percent_of(wide_sum whole) const noexcept {
    return whole.real() == 0 ? 0 : 100 * real() / whole.real();
  }

  friend constexpr auto operator<=>(const wide_sum&, const wide_sum&) = default;

 private:
  std::uint64_t high_ = 0, low_ = 0;
};

}  // namespace profcore::inline v1::detail
