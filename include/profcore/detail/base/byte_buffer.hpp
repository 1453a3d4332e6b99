#pragma once

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "profcore/core/bytes.hpp"
#include "profcore/core/config.hpp"
#include "profcore/detail/base/text.hpp"

namespace profcore::inline v1::detail {

/// Growable bytes that are never zero-filled, with the appends that writers need.
///
/// They start on a cache line. malloc puts large blocks 16 bytes into a page, and on AMD's Zen processors
/// the kernel copies a file to such an address five times slower. With the storage of a std::vector, merging 400
/// raw files takes half as long again.
class byte_buffer {
 public:
  byte_buffer() = default;
  byte_buffer(byte_buffer&& other) noexcept
      : block_(std::exchange(other.block_, nullptr)),
        data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  byte_buffer& operator=(byte_buffer&& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~byte_buffer() { std::free(block_); }

  std::byte* data() noexcept { return data_; }
  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  byte_span bytes() const noexcept { return {data_, size_}; }
  std::string_view text() const noexcept { return as_text(bytes()); }

  void clear() noexcept { size_ = 0; }
  /// New bytes are left unset.
  void resize(std::size_t size) {
    reserve(size);
    size_ = size;
  }
  void reserve(std::size_t capacity) {
    if (capacity > capacity_) grow(capacity);
  }
  /// Adds `size` unset bytes and returns the first.
  std::byte* extend(std::size_t size) {
    resize(size_ + size);
    return data_ + (size_ - size);
  }
  void erase_front(std::size_t size) noexcept {
    if (size != 0) std::memmove(data_, data_ + size, size_ - size);
    size_ -= size;
  }

  void put(byte_span block) {
    if (!block.empty()) std::memcpy(extend(block.size()), block.data(), block.size());
  }
  void put(std::string_view block) { put(as_bytes(block)); }
  void put(char c) { *extend(1) = static_cast<std::byte>(c); }
  void put_repeated(char c, std::size_t count) {
    if (count != 0) std::memset(extend(count), c, count);
  }
  void put_u16(std::uint16_t value) { store(extend(2), value); }
  void put_u32(std::uint32_t value) { store(extend(4), value); }
  void put_u64(std::uint64_t value) { store(extend(8), value); }
  void put_uleb(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) put(static_cast<char>(value | 0x80));
    put(static_cast<char>(value));
  }
  void put_decimal(std::uint64_t value) {
    value < 10 ? put(static_cast<char>('0' + value)) : put_number<10>(value);
  }
  /// Without `0x`.
  void put_hex(std::uint64_t value, bool upper_case = false) {
    const std::size_t start = size_;
    put_number<16>(value);
    for (std::size_t i = start; upper_case && i < size_; ++i) {
      if (data_[i] >= std::byte{'a'}) data_[i] &= ~std::byte{0x20};
    }
  }

 private:
  template <int Base>
  void put_number(std::uint64_t value) {
    char* const first = reinterpret_cast<char*>(extend(max_digits));
    size_ -=
        max_digits - static_cast<std::size_t>(std::to_chars(first, first + max_digits, value, Base).ptr - first);
  }

  // realloc moves a large block by remapping it, so growth needs no second copy in memory.
  PROFCORE_DETAIL_NOINLINE void grow(std::size_t needed) {
    const std::size_t capacity = std::max(needed, capacity_ + capacity_ / 2 + 64);
    constexpr std::size_t line = 64;
    const auto old_skip = static_cast<std::size_t>(data_ - block_);
    void* grown = std::realloc(block_, capacity + line);
    while (grown == nullptr) {
      ::operator delete(::operator new(capacity + line));  // Out of memory is reported as for any container.
      grown = std::realloc(block_, capacity + line);
    }
    block_ = static_cast<std::byte*>(grown);
    data_ = block_ + padding(reinterpret_cast<std::uintptr_t>(grown), line);
    if (data_ != block_ + old_skip) std::memmove(data_, block_ + old_skip, size_);
    capacity_ = capacity;
  }

  std::byte* block_ = nullptr;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0, capacity_ = 0;
};

}  // namespace profcore::inline v1::detail
