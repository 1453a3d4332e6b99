#pragma once

#include <algorithm>
#include <cstddef>

#include "profcore/detail/io/share_out.hpp"

namespace profcore::inline v1::detail {

/// The threads that sum files. Each holds a whole sum, and a join takes as long as reading a file or two, so many
/// threads with few files each would only cost memory.
struct summing_threads {
  executor_ref all;
  std::size_t files;

  std::size_t concurrency() const noexcept {
    return std::min(all.concurrency(), std::max<std::size_t>(files / 4, 8));
  }
  void run(std::size_t jobs, const executor_ref::job& each) const { all.run(jobs, each); }
};

/// Joins `size` sums into the first. Each round halves their number, and its joins run side by side.
template <class = void>
result<void> join_in_pairs(executor_ref threads, std::size_t size,
                           function_ref<result<void>(std::size_t into, std::size_t from)> join) {
  while (size > 1) {
    const std::size_t pairs = size / 2;
    size -= pairs;
    PROFCORE_DETAIL_TRY(
        try_share_out(threads, pairs, [&](std::size_t, std::size_t i) { return join(i, size + i); }));
  }
  return {};
}

}  // namespace profcore::inline v1::detail
