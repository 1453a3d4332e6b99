#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "profcore/core/bytes.hpp"
#include "profcore/detail/sample/model.hpp"

// The fast path of the text parser. A profile is mostly short lines whose shape a processor cannot predict, so
// longer numbers are read a word at a time, without branches. Whatever is unusual is left to the careful path.
namespace profcore::inline v1::sample::detail {

/// Reads ahead of its position, so it needs `margin` bytes there.
class line_scanner {
 public:
  static constexpr std::ptrdiff_t margin = 48;

  line_scanner(const char* next, const char* end) noexcept : next_(next), end_(end) {}

  const char* position() const noexcept { return next_; }
  bool has_margin() const noexcept { return end_ - next_ >= margin; }
  bool is_sound() const noexcept { return sound_; }

  std::size_t take_indentation() noexcept {
    const char* const start = next_;
    for (std::uint64_t others = 0; others == 0 && has_margin(); next_ += std::countr_zero(others) / 8)
      others = profcore::detail::load<std::uint64_t>(next_) ^ 0x2020202020202020;
    return static_cast<std::size_t>(next_ - start);
  }

  /// Takes `NUM[.NUM]: `, and returns its `location_word`. Of a `line_location`, GCC stores the halves apart and
  /// loads them together, which stalls.
  std::uint64_t take_location() noexcept {
    std::uint64_t word = take_number();
    require(word <= max_line_offset);
    if (take('.')) word |= take_number() << 32;
    require(profcore::detail::load<std::uint16_t>(std::exchange(next_, next_ + 2)) == (':' | ' ' << 8));
    return word;
  }

  /// Takes at most seven digits. What must follow a number is not a digit, so a longer one makes the line unsound.
  std::uint64_t take_number() noexcept {
    const auto digit = [&](int at) { return static_cast<unsigned char>(next_[at]) - unsigned{'0'}; };
    const unsigned first = digit(0), second = digit(1);
    if (first < 10 && second >= 10) return ++next_, first;
    if (first < 10 && digit(2) >= 10) return next_ += 2, 10 * first + second;
    std::uint64_t word = profcore::detail::load<std::uint64_t>(next_) ^ 0x3030303030303030;
    const std::uint64_t others = ((word + 0x7676767676767676) | word | 1ULL << 63) & 0x8080808080808080;
    const int length = std::countr_zero(others) / 8;
    require(length != 0);
    next_ += length;
    word = word << 8 << (56 - 8 * length);
    word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
    word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return (word * (10000ULL << 32 | 1)) >> 32;
  }

  void take_line_end() noexcept { require(take('\n') || (take('\r') && take('\n'))); }

  /// Takes `name` and a colon if they come next, with the margin after them.
  bool take_name(std::string_view name) noexcept {
    if (end_ - next_ - margin < static_cast<std::ptrdiff_t>(name.size()) || next_[name.size()] != ':') return false;
    if (name.empty() || std::memcmp(next_, name.data(), name.size()) != 0) return false;
    next_ += name.size() + 1;
    return true;
  }

 private:
  bool take(char expected) noexcept {
    if (*next_ != expected) return false;
    ++next_;
    return true;
  }

  void require(bool holds) noexcept { sound_ &= holds; }

  const char* next_;
  const char* end_;
  bool sound_ = true;
};

}  // namespace profcore::inline v1::sample::detail
