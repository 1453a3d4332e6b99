#pragma once

#include <algorithm>
#include <cstdint>

#include "profcore/detail/io/share_out.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/sample/profile.hpp"

// What the trees of inlinees and of contexts share.

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

inline void increase(std::uint64_t& total, std::uint64_t count) noexcept { total = saturating_add(total, count); }

/// Does two pieces of work that share nothing.
template <class = void>
void side_by_side(executor_ref threads, function_ref<void()> first, function_ref<void()> second) {
  share_out(threads, 2, [&](std::size_t i) { i == 0 ? first() : second(); });
}

/// A line ran at least as often as it made calls.
inline void raise_to_calls(sample::body_line& line) noexcept {
  std::uint64_t calls = 0;
  for (const sample::call_target& target : line.targets) increase(calls, target.count);
  line.count = std::max(line.count, calls);
}

inline void raise_to_calls(sample::function& samples) noexcept {
  for (sample::body_line& line : samples.body) raise_to_calls(line);
}

/// Adds the counts of `other` to `sum`. `combine` gives the count of a line that both have.
template <class = void>
void add_samples(sample::function& sum, const sample::function& other,
                 std::uint64_t (*combine)(std::uint64_t, std::uint64_t)) {
  increase(sum.total, other.total);
  increase(sum.head, other.head);
  for (const sample::body_line& line : other.body) {
    sample::body_line& kept = sum.line_at(line.at);
    kept.count = combine(kept.count, line.count);
    for (const sample::call_target& target : line.targets) increase(kept.calls_to(target.name), target.count);
  }
  for (const sample::vtable_count& each : other.vtables) increase(sum.vtable_at(each.at, each.name), each.count);
  for (const sample::function& inlinee : other.inlinees)
    add_samples(sum.inlinee_at(inlinee.at, inlinee.name), inlinee, combine);
}

inline void total_from_lines(sample::function& samples) noexcept {
  samples.total = 0;
  for (const sample::body_line& line : samples.body) increase(samples.total, line.count);
}

}  // namespace profcore::inline v1::trace::detail
