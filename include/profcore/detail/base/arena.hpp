#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/large_vector.hpp"

namespace profcore::inline v1::detail {

/// Owns millions of small texts and arrays, which stay in place even when it is moved, and frees them all at once.
/// Unlike a `std::pmr` resource, it asks for huge pages, and can take over another's memory.
class arena {
 public:
  arena() = default;
  arena(arena&& other) noexcept { *this = std::move(other); }
  arena& operator=(arena&& other) noexcept {
    blocks_ = std::move(other.blocks_);
    adopted_ = std::move(other.adopted_);
    free_ = std::exchange(other.free_, {});
    block_size_ = std::exchange(other.block_size_, first_size);
    return *this;
  }
  ~arena() = default;

  /// Unset bytes, aligned to 8.
  void* take(std::size_t size) {
    const std::size_t gap = padding(reinterpret_cast<std::uintptr_t>(free_.data()));
    size + gap > free_.size() ? grow(size) : void(free_ = free_.subspan(gap));
    return std::exchange(free_, free_.subspan(size)).data();
  }

  std::string_view copy(std::string_view text) {
    if (text.empty()) return {};
    if (text.size() > free_.size()) grow(text.size());
    char* const kept = reinterpret_cast<char*>(std::exchange(free_, free_.subspan(text.size())).data());
    return {kept, text.copy(kept, text.size())};
  }

  template <class Items, class T = typename Items::value_type>
    requires(std::is_trivially_copyable_v<T> && !std::is_convertible_v<Items, std::string_view>)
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

  /// Keeps a whole text without copying it.
  void adopt(byte_buffer text) { adopted_.push_back(std::move(text)); }

  void absorb(arena&& other) {
    for (block& each : other.blocks_) blocks_.push_back(std::move(each));
    for (byte_buffer& each : other.adopted_) adopt(std::move(each));
    other = {};
  }

 private:
  static constexpr std::size_t first_size = 512;

  struct block_deleter {
    std::size_t size;
    void operator()(std::byte* start) const noexcept { large_allocator<std::byte>().deallocate(start, size); }
  };
  // Not a vector, whose every byte an unoptimized build would construct and destroy.
  using block = std::unique_ptr<std::byte, block_deleter>;

  PROFCORE_DETAIL_NOINLINE void grow(std::size_t needed) {
    block_size_ = std::min(2 * block_size_, 4 * huge_page_size);
    const std::size_t size = std::max(needed, block_size_);
    free_ = {blocks_.emplace_back(block(large_allocator<std::byte>().allocate(size), {size})).get(), size};
  }

  std::vector<block> blocks_;
  std::vector<byte_buffer> adopted_;
  std::span<std::byte> free_;
  std::size_t block_size_ = first_size;
};

}  // namespace profcore::inline v1::detail
