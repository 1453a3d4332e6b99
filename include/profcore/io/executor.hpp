#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <functional>
#include <vector>

#include "profcore/detail/base/simd.hpp"

// POSIX threads report failure as a value, and spare every includer the cost of <thread>.
#if defined(_WIN32)
#include <mutex>
#include <thread>
#else
#include <pthread.h>
#include <unistd.h>
#endif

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

/// Starts threads for each `run`. The calling thread takes the first job. Where exceptions are on, one that
/// leaves a job is thrown again on the calling thread.
class thread_executor {
 public:
  /// 0 means one thread a processor.
  explicit thread_executor(std::size_t threads = 0) noexcept : threads_(threads != 0 ? threads : processors()) {}

  std::size_t concurrency() const noexcept { return threads_; }

  static void run(std::size_t jobs, const std::function<void(std::size_t)>& job) {
#if defined(__cpp_exceptions)
    std::vector<std::exception_ptr> thrown(jobs);
    run_unguarded(jobs, [&](std::size_t i) {
      try {
        job(i);
      } catch (...) {
        thrown[i] = std::current_exception();
      }
    });
    for (const std::exception_ptr& each : thrown) {
      if (each) std::rethrow_exception(each);
    }
#else
    run_unguarded(jobs, job);
#endif
  }

 private:
  static void run_unguarded(std::size_t jobs, const std::function<void(std::size_t)>& job) {
    std::vector<worker> workers(jobs);
    for (std::size_t i = 1; i < jobs; ++i) {
      if (!workers[i].start(job, i)) job(i);
    }
    if (jobs > 0) job(0);
  }

#if defined(_WIN32)
  static std::size_t processors() noexcept {
    const std::size_t online = std::thread::hardware_concurrency();
    return online > 0 ? online : 1;
  }

  struct worker {
    bool start(const std::function<void(std::size_t)>& job, std::size_t index) {
      thread = std::jthread(std::cref(job), index);
      return true;
    }
    std::jthread thread;
  };
#else
  static std::size_t processors() noexcept {
#if defined(CPU_COUNT)
    cpu_set_t allowed;
    if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<std::size_t>(CPU_COUNT(&allowed));
#endif
    const long online = ::sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? static_cast<std::size_t>(online) : 1;
  }

  class worker {
   public:
    worker() = default;
    worker(const worker&) = delete;
    worker& operator=(const worker&) = delete;
    ~worker() {
      if (running_) ::pthread_join(thread_, nullptr);
    }

    bool start(const std::function<void(std::size_t)>& job, std::size_t index) {
      job_ = &job;
      index_ = index;
      return running_ = ::pthread_create(&thread_, nullptr, enter, this) == 0;
    }

   private:
    static void* enter(void* self) noexcept {
      (*static_cast<worker*>(self)->job_)(static_cast<worker*>(self)->index_);
      return nullptr;
    }

    const std::function<void(std::size_t)>* job_ = nullptr;
    std::size_t index_ = 0;
    pthread_t thread_ = {};
    bool running_ = false;
  };
#endif

  std::size_t threads_;
};

}  // namespace profcore::inline v1
