#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "profcore/detail/io/output.hpp"
#include "profcore/detail/io/turns.hpp"

namespace profcore::inline v1::detail {

/// Calls `encode(i, to)` for each `i` below `size`, on up to `lanes` threads, and appends what they write to `out`
/// in order. `appended(i)` follows each, one at a time, and is the place to spill. One thread writes straight to
/// `out`.
template <class = void>
result<void> write_in_order(executor_ref threads, std::size_t lanes, std::size_t size, output& out,
                            function_ref<result<void>(std::size_t, output&)> encode,
                            function_ref<result<void>(std::size_t)> appended) {
  if (std::min(lanes, size) <= 1) {
    for (std::size_t i = 0; i < size; ++i) {
      PROFCORE_DETAIL_TRY(encode(i, out));
      PROFCORE_DETAIL_TRY(appended(i));
    }
    return {};
  }
  turns<byte_buffer> parts;
  std::size_t left = size;
  threads.run(std::min(lanes, size), [&](std::size_t) {
    output own;
    turn held = parts.wait();
    const auto work = [&](std::size_t i) -> result<byte_buffer> {
      --left;
      held.unlock();
      own.clear();
      PROFCORE_DETAIL_TRY(encode(i, own));
      return std::move(own);
    };
    parts.take(
        held, [&] { return left != 0; }, work,
        [&](std::size_t i, byte_buffer& bytes) {
          out.put(bytes.bytes());
          own.byte_buffer::operator=(std::move(bytes));  // Its memory serves for the next part.
          return appended(i);
        });
  });
  return parts.status();
}

}  // namespace profcore::inline v1::detail
