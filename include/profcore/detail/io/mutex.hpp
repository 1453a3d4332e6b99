#pragma once

#include <pthread.h>

#include <mutex>

#include "profcore/detail/base/simd.hpp"
#include "profcore/io/executor.hpp"

namespace profcore::inline v1::detail {

#if defined(_WIN32)
using mutex = std::mutex;
#else
class mutex {
 public:
  mutex() = default;
  mutex(const mutex&) = delete;
  mutex& operator=(const mutex&) = delete;
  ~mutex() { ::pthread_mutex_destroy(&handle_); }

  /// Our locks are held for less time than it takes to sleep and be woken, so it first tries for a while.
  void lock() noexcept {
    for (int tries = 0; tries < 1000; ++tries) {
      if (::pthread_mutex_trylock(&handle_) == 0) return;
#if PROFCORE_DETAIL_X86_SIMD
      __builtin_ia32_pause();
#endif
    }
    ::pthread_mutex_lock(&handle_);
  }
  void unlock() noexcept { ::pthread_mutex_unlock(&handle_); }

 private:
  pthread_mutex_t handle_ = PTHREAD_MUTEX_INITIALIZER;
};
#endif

class scoped_lock {
 public:
  explicit scoped_lock(mutex& held) : held_(&held) { held_->lock(); }
  scoped_lock(const scoped_lock&) = delete;
  scoped_lock& operator=(const scoped_lock&) = delete;
  ~scoped_lock() { held_->unlock(); }

 private:
  mutex* held_;
};

}  // namespace profcore::inline v1::detail
