#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/io/erased.hpp"

namespace profcore::inline v1::detail {

inline constexpr inline_executor one_thread;

/// Calls `work(lane, i)` for each `i` below `size`, beginning in rising order. A lane is below `lanes`, and is on
/// one thread at a time.
template <class = void>
void share_out(executor_ref threads, std::size_t lanes, std::size_t size,
               function_ref<void(std::size_t, std::size_t)> work) {
  std::atomic<std::size_t> next = 0;
  if (size == 0) return;
  threads.run(std::min(lanes, size), [&](std::size_t lane) {
    for (std::size_t i = next++; i < size; i = next++) work(lane, i);
  });
}

/// The same on all threads, for work that keeps no state.
template <class = void>
void share_out(executor_ref threads, std::size_t size, function_ref<void(std::size_t)> work) {
  share_out(threads, threads.concurrency(), size, [&](std::size_t, std::size_t i) { work(i); });
}

/// For work that can fail. All of it is done, and the error is that of the lowest `i`.
template <class = void>
result<void> try_share_out(executor_ref threads, std::size_t size,
                           function_ref<result<void>(std::size_t lane, std::size_t i)> work) {
  std::vector<result<void>> outcomes(size);
  share_out(threads, threads.concurrency(), size,
            [&](std::size_t lane, std::size_t i) { outcomes[i] = work(lane, i); });
  for (result<void>& each : outcomes) PROFCORE_DETAIL_TRY(each);
  return {};
}

}  // namespace profcore::inline v1::detail
