#pragma once

// Where threads come from.

#include <concepts>
#include <cstddef>
#include <functional>

#include "profcore/core/config.hpp"

namespace profcore::inline v1 {

/// The executor policy. `run(n, job)` calls `job(0)` to `job(n - 1)`, in any order and on any threads,
/// and returns when all have. No job waits for another to start, and `n` is at most `concurrency()`.
template <class E>
concept executor = requires(E& threads, const std::function<void(std::size_t)>& job) {
  { threads.concurrency() } -> std::convertible_to<std::size_t>;
  threads.run(std::size_t{1}, job);
};

/// Does everything on the calling thread.
struct inline_executor {
  static constexpr std::size_t concurrency() noexcept { return 1; }
  static void run(std::size_t jobs, const std::function<void(std::size_t)>& job) {
    for (std::size_t i = 0; i < jobs; ++i) job(i);
  }
};

/// Starts threads for each `run`. The calling thread takes the first job, and any whose thread can't be started.
/// Where exceptions are on, one that leaves a job is thrown again on the calling thread.
class thread_executor {
 public:
  /// 0 means one thread a processor.
  PROFCORE_API explicit thread_executor(std::size_t threads = 0) noexcept;

  std::size_t concurrency() const noexcept { return threads_; }
  PROFCORE_API static void run(std::size_t jobs, const std::function<void(std::size_t)>& job);

 private:
  std::size_t threads_;
};

}  // namespace profcore::inline v1
