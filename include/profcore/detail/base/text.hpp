#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "profcore/core/config.hpp"
#include "profcore/detail/base/arithmetic.hpp"

namespace profcore::inline v1::detail {

inline constexpr std::size_t max_digits = 20;

/// Writes `value` so that it ends at `end`, and returns where it starts.
inline char* format_decimal(char* end, std::uint64_t value) noexcept {
  do {
    *--end = static_cast<char>('0' + value % 10);
  } while ((value /= 10) != 0);
  return end;
}

inline char* format_hex(char* end, std::uint64_t value, bool upper_case = false) noexcept {
  const char* digits = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
  do {
    *--end = digits[value & 15];
  } while ((value >>= 4) != 0);
  return end;
}

/// A number that a message shows as `0x1a8`.
struct hex {
  std::uint64_t value;
};

/// Text from an input, which a message shows in quotes, shortened and with control bytes escaped.
struct quoted {
  std::string_view text;
};

inline void append_printable(std::string& out, std::string_view text, std::size_t longest = 200) {
  for (const char c : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte >= 0x20 && byte != 0x7f) || c == '\t') {
      out += c;
    } else {
      out += "\\x";
      out += "0123456789abcdef"[byte >> 4];
      out += "0123456789abcdef"[byte & 15];
    }
  }
  if (text.size() > longest) out += "...";
}

/// One part of a message. Erasing the type keeps error paths small and quick to compile.
class piece {
 public:
  piece(std::string_view text) noexcept : text_(text) {}
  piece(const char* text) noexcept : text_(text) {}
  piece(const std::string& text) noexcept : text_(text) {}
  piece(quoted input) noexcept : text_(input.text), style_(style::quoted) {}
  piece(hex number) noexcept : number_(number.value), style_(style::hex) {}
  piece(char) = delete;
  template <std::integral T>
  piece(T number) noexcept
      : number_(static_cast<std::uint64_t>(number)),
        style_(std::signed_integral<T> ? style::signed_decimal : style::decimal) {}

  void append_to(std::string& out) const {
    char digits[max_digits];
    char* const end = digits + max_digits;
    const auto append_from = [&](const char* start) { out.append(start, static_cast<std::size_t>(end - start)); };
    if (style_ == style::plain) {
      out += text_;
    } else if (style_ == style::quoted) {
      out += '\'';
      append_printable(out, text_);
      out += '\'';
    } else if (style_ == style::hex) {
      out += "0x";
      append_from(format_hex(end, number_));
    } else {
      const bool negative = style_ == style::signed_decimal && number_ >> 63 != 0;
      if (negative) out += '-';
      append_from(format_decimal(end, negative ? 0 - number_ : number_));
    }
  }

 private:
  enum class style : std::uint8_t { plain, quoted, decimal, signed_decimal, hex };
  std::string_view text_;
  std::uint64_t number_ = 0;
  style style_ = style::plain;
};

using pieces = std::initializer_list<piece>;

PROFCORE_DETAIL_NOINLINE inline std::string concat(pieces parts) {
  std::string out;
  for (const piece& part : parts) part.append_to(out);
  return out;
}

/// "1 file" or "2 files".
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return concat({count, " ", noun, count == 1 ? "" : "s"});
}

constexpr bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) noexcept { return c == ' ' || c == '\t' || c == '\r'; }
constexpr char to_lower(char c) noexcept { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

/// A table, since hex mixes digits and letters in a way that no branch predicts.
struct digit_table {
  unsigned char values[256] = {};

  constexpr digit_table() noexcept {
    for (unsigned char& value : values) value = 16;
    for (unsigned char i = 0; i < 10; ++i) values['0' + i] = i;
    for (unsigned char i = 10; i < 16; ++i) values['a' - 10 + i] = values['A' - 10 + i] = i;
  }
};
inline constexpr digit_table digit_values;

/// The value of a hex digit, or 16 for any other character.
constexpr unsigned digit_value(char c) noexcept { return digit_values.values[static_cast<unsigned char>(c)]; }

constexpr std::string_view trim_left(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

constexpr std::string_view trim_right(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view trim(std::string_view text) noexcept { return trim_left(trim_right(text)); }

constexpr bool equal_ignoring_case(std::string_view a, std::string_view b) noexcept {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (to_lower(a[i]) != to_lower(b[i])) return false;
  }
  return true;
}

/// Removes and returns the text before the next `separator`, which is removed too.
constexpr std::string_view take_until(std::string_view& text, char separator) noexcept {
  const std::size_t end = text.find(separator);
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  return taken;
}

/// Reads all of `text` as a number. False if it is empty, holds anything else or exceeds 64 bits.
template <unsigned Base = 10>
constexpr bool parse_number(std::string_view text, std::uint64_t& value) noexcept {
  std::uint64_t number = 0;
  for (const char c : text) {
    const unsigned digit = Base <= 10 ? static_cast<unsigned>(c - '0') : digit_value(c);
    if (digit >= Base) return false;
    if (number >= max_u64 / Base && (number > max_u64 / Base || digit > max_u64 % Base)) return false;
    number = number * Base + digit;
  }
  value = number;
  return !text.empty();
}

/// Lower-case hex of each byte, as build ids are shown.
inline std::string hex_string(std::string_view bytes) {
  std::string out;
  for (const char c : bytes) {
    out += "0123456789abcdef"[static_cast<unsigned char>(c) >> 4];
    out += "0123456789abcdef"[c & 15];
  }
  return out;
}

}  // namespace profcore::inline v1::detail
