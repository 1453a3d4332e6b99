#pragma once

#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "profcore/core/bytes.hpp"
#include "profcore/core/config.hpp"
#include "profcore/core/text.hpp"

namespace profcore::inline v1::detail {

/// Growable bytes that are never zero-filled, with the appends that writers need.
class byte_buffer {
 public:
  byte_buffer() = default;
  byte_buffer(byte_buffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  byte_buffer& operator=(byte_buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~byte_buffer() { std::free(data_); }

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
    char digits[max_digits];
    put_range(format_decimal(digits + max_digits, value), digits + max_digits);
  }
  /// Without `0x`.
  void put_hex(std::uint64_t value, bool upper_case = false) {
    char digits[max_digits];
    put_range(format_hex(digits + max_digits, value, upper_case), digits + max_digits);
  }

 private:
  void put_range(const char* first, const char* last) {
    put(std::string_view(first, static_cast<std::size_t>(last - first)));
  }

  // realloc moves a large block by remapping it, so growth needs no second copy in memory.
  PROFCORE_DETAIL_NOINLINE void grow(std::size_t needed) {
    const std::size_t roomy = capacity_ + capacity_ / 2 + 64;
    const std::size_t capacity = needed > roomy ? needed : roomy;
    void* grown = std::realloc(data_, capacity);
    while (grown == nullptr) {
      ::operator delete(::operator new(capacity));  // Out of memory is reported as for any container.
      grown = std::realloc(data_, capacity);
    }
    data_ = static_cast<std::byte*>(grown);
    capacity_ = capacity;
  }

  std::byte* data_ = nullptr;
  std::size_t size_ = 0, capacity_ = 0;
};

}  // namespace profcore::inline v1::detail
