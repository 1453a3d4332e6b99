#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "profcore/core/remedy.hpp"
#include "profcore/detail/base/arithmetic.hpp"

namespace profcore::inline v1::detail {

/// The characters of any 64-bit number.
inline constexpr std::size_t max_digits = 20;

/// The length of the valid UTF-8 sequence that `text` begins with, or 0.
constexpr std::size_t utf8_length(std::string_view text) noexcept {
  const auto byte = [&](std::size_t i) -> unsigned {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
  };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const unsigned lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < lowest || byte(1) > highest) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (std::size_t i = 2; i < length; ++i) {
    if (byte(i) >> 6 != 2) return 0;
  }
  return length;
}

/// A number that a message shows as `0x1a8`.
struct hex {
  std::uint64_t value;
};

/// Text from an input, which a message shows in quotes, shortened and with control bytes escaped.
struct quoted {
  std::string_view text;
};

/// Lower-case hex of each byte, as build ids are shown.
PROFCORE_DETAIL_NOINLINE inline std::string hex_string(std::string_view bytes) {
  std::string out;
  for (const char c : bytes) {
    out += "0123456789abcdef"[static_cast<unsigned char>(c) >> 4];
    out += "0123456789abcdef"[c & 15];
  }
  return out;
}

/// Appends up to `longest` bytes of `text`. A byte that a terminal could obey becomes `\x1b`: control characters
/// but the tab, those from U+0080 to U+009F, and whatever is not UTF-8.
PROFCORE_DETAIL_COLD inline void append_printable(std::string& out, std::string_view text,
                                                  std::size_t longest = 200) {
  std::size_t at = 0;
  while (at < text.size() && at < longest && text[at] >= ' ' && text[at] <= '~') ++at;
  out += text.substr(0, at);
  while (at < text.size() && at < longest) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const std::size_t length = utf8_length(text.substr(at));
    const bool is_control = (byte < 0x20 && byte != '\t') || byte == 0x7f ||
                            (byte == 0xc2 && length == 2 && static_cast<unsigned char>(text[at + 1]) < 0xa0);
    if (length == 0 || is_control) {
      out.append("\\x").append(hex_string(text.substr(at++, 1)));
    } else {
      out += text.substr(std::exchange(at, at + length), length);
    }
  }
  if (at < text.size()) out += "...";
}

/// One part of a message. The library has thousands, so each is two words that are quick to compile.
class piece {
 public:
  piece(std::string_view text) noexcept : text_(text.data()), tag_(tagged(style::plain, text.size())) {}
  piece(const char* text) noexcept : text_(text), tag_(tagged(style::terminated)) {}
  piece(const std::string& text) noexcept : whole_(&text), tag_(tagged(style::whole)) {}
  piece(quoted input) noexcept : text_(input.text.data()), tag_(tagged(style::quoted, input.text.size())) {}
  piece(hex number) noexcept : number_(number.value), tag_(tagged(style::hex)) {}
  piece(remedy advised) noexcept : advised_(advised), tag_(tagged(style::remedy)) {}
  piece(char) = delete;
  template <std::integral T>
  piece(T number) noexcept
      : number_(static_cast<std::uint64_t>(number)),
        tag_(tagged(std::signed_integral<T> ? style::signed_decimal : style::decimal)) {}

  PROFCORE_DETAIL_NOINLINE void append_to(std::string& out) const {
    const auto size = static_cast<std::size_t>(tag_ >> 3);
    switch (kind()) {
      case style::plain:
        out.append(text_, size);
        return;
      case style::terminated:
        out.append(text_);
        return;
      case style::whole:
        out.append(*whole_);
        return;
      case style::remedy:
        out.append(to_string(advised_));
        return;
      case style::quoted:
        append_printable(out += '\'', {text_, size});
        out += '\'';
        return;
      case style::decimal:
        return append_number(out, "", number_, 10);
      case style::hex:
        return append_number(out, "0x", number_, 16);
      case style::signed_decimal:
        return number_ >> 63 != 0 ? append_number(out, "-", 0 - number_, 10) : append_number(out, "", number_, 10);
    }
  }

  void add_remedy_to(remedy_set& advised) const noexcept {
    if (kind() == style::remedy) advised.insert(advised_);
  }

 private:
  enum class style : std::uint8_t { plain, terminated, whole, remedy, quoted, decimal, signed_decimal, hex };

  static constexpr std::uint64_t tagged(style kind, std::uint64_t size = 0) noexcept {
    return size << 3 | static_cast<std::uint8_t>(kind);
  }
  style kind() const noexcept { return static_cast<style>(tag_ & 7); }

  PROFCORE_DETAIL_NOINLINE static void append_number(std::string& out, const char* prefix, std::uint64_t number,
                                                     int base) {
    char digits[max_digits];
    out.append(prefix).append(
        digits, static_cast<std::size_t>(std::to_chars(digits, std::end(digits), number, base).ptr - digits));
  }

  union {
    const char* text_;
    const std::string* whole_;
    std::uint64_t number_;
    remedy advised_;
  };
  std::uint64_t tag_;
};

using pieces = std::initializer_list<piece>;

PROFCORE_DETAIL_NOINLINE inline std::string concat(pieces parts) {
  std::string out;
  for (const piece& part : parts) part.append_to(out);
  return out;
}

/// "1 file" or "2 files".
PROFCORE_DETAIL_NOINLINE inline std::string counted(std::uint64_t count, std::string_view noun) {
  return concat({count, " ", noun, count == 1 ? "" : "s"});
}

constexpr bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) noexcept { return c == ' ' || c == '\t' || c == '\r'; }
constexpr char to_lower(char c) noexcept { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool is_letter(char c) noexcept { return static_cast<unsigned char>((c | 32) - 'a') < 26; }
constexpr bool is_alphanumeric(char c) noexcept { return is_letter(c) || is_digit(c); }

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
template <int Base = 10>
bool parse_number(std::string_view text, std::uint64_t& value) noexcept {
  const char* const end = text.data() + text.size();
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number, Base);
  const bool is_whole = error == std::errc{} && stop == end;
  if (is_whole) value = number;
  return is_whole;
}

}  // namespace profcore::inline v1::detail
