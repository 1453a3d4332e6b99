#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <utility>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/io/erased.hpp"

namespace profcore::inline v1::detail {

/// Lets a second thread work on one batch while the first fills the next. Batches are worked on one at a time and
/// in order. The first thread does the work that the second has not begun, so it never waits for one that does not
/// come. `Worker::work_on(Batch&)` leaves its batch empty.
template <class Batch, class Worker>
class relay {
 public:
  explicit relay(Worker& worker) noexcept : worker_(&worker) {}

  /// Calls `fill` on one of the threads. Call it once.
  void run(executor_ref threads, function_ref<void()> fill) {
    std::atomic<bool> is_filling = false;
    threads.run(std::min<std::size_t>(threads.concurrency(), 3), [&](std::size_t) {
      if (is_filling.exchange(true)) return help();
      const closer at_end{this};
      fill();
    });
  }

  /// Has another thread do `errand` before `run` returns, if one is free in time. Otherwise it is not done.
  void offer(std::function<void()> errand) {
    const std::lock_guard held(guard_);
    errand_ = std::move(errand);
    changed_.notify_one();
  }

  /// Once it returns, the worker is idle until the next `pass`.
  void settle() {
    const std::lock_guard held(guard_);
    work();
  }

  /// Exchanges `full` for an empty batch.
  void pass(Batch& full) {
    {
      const std::lock_guard held(guard_);
      work();
      std::swap(full, passed_);
      has_work_ = true;
    }
    changed_.notify_one();
  }

 private:
  /// Sends the other threads away, also if the user's stream throws.
  struct closer {
    relay* owner;

    ~closer() {
      const std::lock_guard held(owner->guard_);
      owner->is_over_ = true;
      owner->changed_.notify_all();
    }
  };

  void help() {
    for (std::unique_lock held(guard_); !is_over_; work()) {
      changed_.wait(held, [&] { return has_work_ || errand_ || is_over_; });
      if (const std::function<void()> errand = std::exchange(errand_, nullptr); errand && !is_over_) {
        held.unlock();
        errand();
        held.lock();
      }
    }
  }

  void work() {
    if (std::exchange(has_work_, false)) worker_->work_on(passed_);
  }

  Worker* worker_;
  std::mutex guard_;  // Whoever works holds it.
  std::condition_variable changed_;
  Batch passed_;
  std::function<void()> errand_;
  bool has_work_ = false, is_over_ = false;
};

}  // namespace profcore::inline v1::detail
