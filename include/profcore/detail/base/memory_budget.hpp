#pragma once

#include <cstdint>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"

namespace profcore::inline v1::detail {

/// Counts the memory of a reader's result against `limits::max_result_bytes`. A reader spends before it allocates.
class memory_budget {
 public:
  explicit memory_budget(const limits& bounds) noexcept : most_(bounds.max_result_bytes) {}

  /// False once the limit is passed.
  bool spend(std::uint64_t bytes) noexcept { return (spent_ = saturating_add(spent_, bytes)) <= most_; }
  std::uint64_t spent() const noexcept { return spent_; }

  PROFCORE_DETAIL_COLD diagnostic error(location where) const {
    return fail(errc::limit_exceeded, where,
                {"the profile needs more than the limit of ", most_, " bytes of memory (max_result_bytes)"});
  }

 private:
  std::uint64_t most_, spent_ = 0;
};

}  // namespace profcore::inline v1::detail
