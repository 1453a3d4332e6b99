#pragma once

#include <algorithm>
#include <exception>
#include <vector>

// A POSIX thread that can't be started is a return value. std::thread throws, or ends the program.
#if defined(_WIN32)
#include <thread>
#else
#include <pthread.h>
#include <unistd.h>
#endif

#include "profcore/io/executor.hpp"

namespace profcore::inline v1 {

namespace detail {

#if defined(_WIN32)
inline std::size_t processors() noexcept { return std::max(std::thread::hardware_concurrency(), 1U); }

struct worker_thread {
  bool start(const std::function<void(std::size_t)>& job, std::size_t index) {
    thread = std::jthread(std::cref(job), index);
    return true;
  }
  std::jthread thread;
};
#else
inline std::size_t processors() noexcept {
#if defined(CPU_COUNT)
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<std::size_t>(CPU_COUNT(&allowed));
#endif
  return static_cast<std::size_t>(std::max(::sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

class worker_thread {
 public:
  worker_thread() = default;
  worker_thread(const worker_thread&) = delete;
  worker_thread& operator=(const worker_thread&) = delete;
  ~worker_thread() {
    if (running_) ::pthread_join(thread_, nullptr);
  }

  bool start(const std::function<void(std::size_t)>& job, std::size_t index) {
    job_ = &job;
    index_ = index;
    return running_ = ::pthread_create(&thread_, nullptr, enter, this) == 0;
  }

 private:
  static void* enter(void* self) noexcept {
    (*static_cast<worker_thread*>(self)->job_)(static_cast<worker_thread*>(self)->index_);
    return nullptr;
  }

  const std::function<void(std::size_t)>* job_ = nullptr;
  std::size_t index_ = 0;
  pthread_t thread_ = {};
  bool running_ = false;
};
#endif

}  // namespace detail

PROFCORE_DEFINITION thread_executor::thread_executor(std::size_t threads) noexcept
    : threads_(threads != 0 ? threads : detail::processors()) {}

PROFCORE_DEFINITION void thread_executor::run(std::size_t jobs, const std::function<void(std::size_t)>& job) {
  const auto run_all = [jobs](const std::function<void(std::size_t)>& each) {
    std::vector<detail::worker_thread> workers(jobs);
    for (std::size_t i = 1; i < jobs; ++i) {
      if (!workers[i].start(each, i)) each(i);
    }
    if (jobs > 0) each(0);
  };
#if defined(__cpp_exceptions)
  std::vector<std::exception_ptr> thrown(jobs);
  run_all([&](std::size_t i) {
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
  run_all(job);
#endif
}

}  // namespace profcore::inline v1
