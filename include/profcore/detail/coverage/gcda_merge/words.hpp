#pragma once

// The numbers of a data file: how they are added, and how they are written.

#include <bit>
#include <cstdint>
#include <string>

#include "profcore/detail/coverage/source/gcov/records.hpp"

namespace profcore::inline v1::coverage::detail::gcda {

/// Readers take a larger count for damage.
inline constexpr std::uint64_t largest_count = (std::uint64_t{1} << 60) - 1;

/// Arithmetic that stops at `largest_count`, and remembers that it did.
struct capped_math {
  bool has_stopped = false;

  std::uint64_t cap(std::uint64_t count) noexcept {
    has_stopped |= count > largest_count;
    return count > largest_count ? largest_count : count;
  }
  void add(std::uint64_t& sum, std::uint64_t count) noexcept { sum = cap(saturating_add(sum, count)); }
  std::uint64_t times(std::uint64_t count, std::uint64_t weight) noexcept {
    return cap(saturating_multiply(count, weight));
  }
};

class word_writer {
 public:
  explicit word_writer(const gcov::header& head) noexcept : head_(head) {}

  void word(std::uint64_t value) {
    bytes.append(4, '\0');
    set(bytes.size() - 4, value);
  }
  void counter(std::uint64_t value) { word(value), word(value >> 32); }

  /// Ends with zeros up to a whole word.
  void string(const std::string& text) {
    word(text.size() / 4 + 1);
    bytes.append(text).append(4 - text.size() % 4, '\0');
  }

  void begin_record(std::uint32_t tag) {
    word(tag), word(0);
    body_ = bytes.size();
  }
  void end_record() { set(body_ - 4, length_of(bytes.size() - body_)); }
  /// A negative length stands for that many zeros.
  void end_with_zeros(std::uint32_t counters) { set(body_ - 4, 0 - length_of(std::uint64_t{8} * counters)); }

  std::string bytes;

 private:
  std::uint64_t length_of(std::uint64_t size) const noexcept { return size / head_.bytes_in(1); }

  void set(std::size_t at, std::uint64_t value) noexcept {
    for (std::size_t i = 0; i < 4; ++i)
      bytes[at + (head_.order == std::endian::little ? i : 3 - i)] = static_cast<char>(value >> 8 * i);
  }

  gcov::header head_;
  std::size_t body_ = 0;
};

}  // namespace profcore::inline v1::coverage::detail::gcda
