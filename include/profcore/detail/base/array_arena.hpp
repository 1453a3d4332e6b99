#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "profcore/detail/base/large_vector.hpp"

namespace profcore::inline v1::detail {

/// Owns millions of small arrays, and frees them all at once. Unlike a `std::pmr` resource, it asks for huge pages.
class array_arena {
 public:
  template <class Items, class T = typename Items::value_type>
    requires std::is_trivially_copyable_v<T>
  std::span<T> copy(const Items& items) {
    if (items.empty()) return {};
    T* const first = static_cast<T*>(take(items.size() * sizeof(T)));
    return {first, std::uninitialized_copy(items.begin(), items.end(), first)};
  }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  T* copy_one(const T& item) {
    return std::construct_at(static_cast<T*>(take(sizeof(T))), item);
  }

 private:
  struct block_deleter {
    std::size_t size;
    void operator()(std::byte* start) const noexcept { large_allocator<std::byte>().deallocate(start, size); }
  };
  // Not a vector, whose every byte an unoptimized build would construct and destroy.
  using block = std::unique_ptr<std::byte, block_deleter>;

  void* take(std::size_t size) {
    size += padding(size);
    if (blocks_.empty() || size > blocks_.back().get_deleter().size - used_) {
      block_size_ = std::min(2 * block_size_, 8 * huge_page_size);
      const std::size_t room = std::max(size, block_size_);
      blocks_.push_back(block(large_allocator<std::byte>().allocate(room), {room}));
      used_ = 0;
    }
    used_ += size;
    return blocks_.back().get() + (used_ - size);
  }

  std::vector<block> blocks_;
  std::size_t used_ = 0, block_size_ = 1024;
};

}  // namespace profcore::inline v1::detail
