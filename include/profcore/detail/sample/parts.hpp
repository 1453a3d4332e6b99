// Sharing a list among threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/sort_names.hpp"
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

/// Sorts items that have a `text` and an order that begins with it. Each thread takes a stretch.
template <class T>
void sort_by_text(std::vector<T>& items, executor_ref threads) {
  if (std::is_sorted(items.begin(), items.end())) return;
  const std::size_t jobs = std::min(items.size() / 2048 + 1, threads.concurrency());
  std::vector<T> sorted(items.size());
  const auto place = [&](std::size_t job) { return job < jobs ? items.size() / jobs * job : items.size(); };
  const auto start = [&](std::size_t job) { return sorted.data() + place(job); };
  share_out(threads, jobs, [&](std::size_t job) {
    const std::span<const T> stretch(items.data() + place(job), items.data() + place(job + 1));
    std::vector<std::string_view> texts(stretch.size());
    std::transform(stretch.begin(), stretch.end(), texts.begin(), std::mem_fn(&T::text));
    T *next = start(job), *equals = next;
    for (const std::uint32_t each : sort_names(texts)) {
      *next = stretch[each];
      if (next->text != equals->text) std::sort(std::exchange(equals, next), next);
      ++next;
    }
    std::sort(equals, next);
  });
  for (std::size_t width = 1; width < jobs; width *= 2) {
    share_out(threads, (jobs + width - 1) / (2 * width), [&](std::size_t pair) {
      const std::size_t first = 2 * width * pair;
      std::inplace_merge(start(first), start(first + width), start(first + 2 * width));
    });
  }
  items = std::move(sorted);
}

}  // namespace profcore::inline v1::sample::detail
