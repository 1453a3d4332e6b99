// Sharing a list among threads.
#pragma once

#include <algorithm>
#include <cstddef>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/io/share_out.hpp"

namespace profcore::inline v1::sample::detail {

using namespace profcore::detail;

/// The items from `begin` to before `end`, which are part number `index` and fall to `job`.
struct list_part {
  std::size_t job, index, begin, end;
};

/// Cuts a list into many small parts, since functions differ in size by orders of magnitude.
class list_parts {
 public:
  list_parts(std::size_t items, executor_ref threads) noexcept
      : threads_(threads), items_(items), grain_(std::clamp<std::size_t>(items / 256, 4, 512)) {}

  std::size_t size() const noexcept { return (items_ + grain_ - 1) / grain_; }
  /// A short list is not worth starting a thread.
  std::size_t jobs() const noexcept {
    return std::max<std::size_t>(std::min(size() / 8, threads_.concurrency()), 1);
  }

  list_part part(std::size_t index, std::size_t job = 0) const noexcept {
    return {job, index, index * grain_, std::min(index * grain_ + grain_, items_)};
  }

  void for_each(function_ref<void(const list_part&)> visit) const {
    share_out(threads_, jobs(), size(), [&](std::size_t job, std::size_t i) { visit(part(i, job)); });
  }

 private:
  executor_ref threads_;
  std::size_t items_, grain_;
};

}  // namespace profcore::inline v1::sample::detail
