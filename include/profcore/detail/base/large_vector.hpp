#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#if defined(__linux__)
#include <sys/mman.h>
#endif

#include "profcore/core/bytes.hpp"

namespace profcore::inline v1::detail {

inline constexpr std::size_t huge_page_size = std::size_t{2} << 20;

/// Asks for huge pages for memory that is about to be filled. It is only advice.
inline void prefer_huge_pages_for([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size) noexcept {
#if defined(__linux__) && defined(MADV_HUGEPAGE)
  const std::size_t skipped = padding(reinterpret_cast<std::uintptr_t>(start), huge_page_size);
  if (size >= skipped + huge_page_size)
    ::madvise(static_cast<char*>(start) + skipped, (size - skipped) & ~(huge_page_size - 1), MADV_HUGEPAGE);
#endif
}

/// Leaves new items unset, so that the threads which fill them also take the page faults, and asks for huge pages.
template <class T>
struct large_allocator {
  using value_type = T;

  large_allocator() = default;
  template <class U>
  large_allocator(const large_allocator<U>&) noexcept {}

  T* allocate(std::size_t count) {
    if (count < huge_page_size / sizeof(T)) return std::allocator<T>().allocate(count);
    void* const block = ::operator new(count * sizeof(T), std::align_val_t{huge_page_size});
    prefer_huge_pages_for(block, count * sizeof(T));
    return static_cast<T*>(block);
  }
  void deallocate(T* block, std::size_t count) noexcept {
    if (count < huge_page_size / sizeof(T)) return std::allocator<T>().deallocate(block, count);
    ::operator delete(static_cast<void*>(block), std::align_val_t{huge_page_size});
  }
  template <class U>
  void construct(U* item) noexcept {
    ::new (static_cast<void*>(item)) U;
  }

  friend bool operator==(const large_allocator&, const large_allocator&) = default;
};

/// For arrays with an item for each of millions of functions. `resize` leaves plain items unset.
template <class T>
using large_vector = std::vector<T, large_allocator<T>>;

}  // namespace profcore::inline v1::detail
