#pragma once

#include <cstdint>

#include "profcore/detail/sample/model.hpp"
#include "profcore/sample/profile.hpp"

// What the trees of inlinees and of contexts share.

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

inline void increase(std::uint64_t& total, std::uint64_t count) noexcept { total = saturating_add(total, count); }

/// A line ran at least as often as it made calls.
inline void raise_to_calls(sample::function& samples) noexcept {
  for (sample::body_line& line : samples.body) {
    std::uint64_t calls = 0;
    for (const sample::call_target& target : line.targets) increase(calls, target.count);
    if (calls > line.count) line.count = calls;
  }
}

inline void total_from_lines(sample::function& samples) noexcept {
  samples.total = 0;
  for (const sample::body_line& line : samples.body) increase(samples.total, line.count);
}

}  // namespace profcore::inline v1::trace::detail
