#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>

#if defined(__GLIBC__)
#include <malloc.h>
#include <sys/mman.h>
#endif

#include "arguments.hpp"
#include "profcore/common.hpp"

namespace cli {

/// A short job spends a third of its time on page faults and TLB misses, so the start of the calling thread's heap
/// gets huge pages where the system offers them. Only address space is reserved.
inline void prefer_huge_pages() {
#if defined(__GLIBC__) && defined(MADV_HUGEPAGE) && !defined(__SANITIZE_ADDRESS__)
  constexpr int reserved = 64 << 20, largest_from_heap = 8 << 20;
  constexpr std::uintptr_t page = 64 << 10;
  [[maybe_unused]] static const bool is_set_up = mallopt(M_TRIM_THRESHOLD, reserved * 2) != 0 &&
                                                 mallopt(M_MMAP_THRESHOLD, largest_from_heap) != 0 &&
                                                 mallopt(M_TOP_PAD, reserved) != 0;
  char* const volatile forces_growth = static_cast<char*>(std::malloc(largest_from_heap / 2));
  if (forces_growth == nullptr) return;
  madvise(forces_growth + (page - reinterpret_cast<std::uintptr_t>(forces_growth) % page),
          reserved - largest_from_heap, MADV_HUGEPAGE);
  std::free(forces_growth);
#endif
}

/// The executor that `--num-threads` asks for.
class threads {
 public:
  explicit threads(const arguments& args) {
    constexpr std::uint64_t most = 4096;
    const std::uint64_t wanted = args.number("num-threads");
    count_ = profcore::thread_executor(static_cast<std::size_t>(std::min(wanted, most))).concurrency();
  }

  std::size_t concurrency() const noexcept { return count_; }

  static void run(std::size_t jobs, const std::function<void(std::size_t)>& job) {
    profcore::thread_executor::run(jobs, [&](std::size_t index) {
      if (index != 0) prefer_huge_pages();
      job(index);
    });
  }

 private:
  std::size_t count_;
};

}  // namespace cli
