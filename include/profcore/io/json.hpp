#pragma once

#include <concepts>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

#include "profcore/detail/base/text.hpp"

namespace profcore::inline v1 {
namespace detail {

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

}  // namespace detail

/// Builds indented JSON. Any bytes make a valid string: one that is not UTF-8 is written as `\udc80` to
/// `\udcff`, which Python's `surrogateescape` turns back into the byte.
class json_writer {
 public:
  json_writer& begin_object() { return open('{'); }
  json_writer& end_object() { return close('}'); }
  json_writer& begin_array() { return open('['); }
  json_writer& end_array() { return close(']'); }

  json_writer& key(std::string_view name) {
    value(name);
    text_ += ": ";
    after_key_ = true;
    return *this;
  }

  json_writer& value(std::string_view string) {
    literal("\"");
    while (!string.empty()) {
      const char c = string.front();
      const std::size_t length = detail::utf8_length(string);
      if (length == 0 || (length == 1 && c < ' ')) {
        text_ += detail::concat({length == 0 ? "\\udc" : "\\u00", detail::hex_string(string.substr(0, 1))});
      } else {
        if (c == '"' || c == '\\') text_ += '\\';
        text_ += string.substr(0, length);
      }
      string.remove_prefix(length == 0 ? 1 : length);
    }
    text_ += '"';
    return *this;
  }

  template <std::integral T>
  json_writer& value(T number) {
    if constexpr (std::same_as<T, bool>) {
      return literal(number ? "true" : "false");
    } else {
      return literal(detail::concat({number}));
    }
  }

  /// A number that is not finite becomes null.
  template <std::floating_point T>
  json_writer& value(T number) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%.12g", static_cast<double>(number));
    std::string text;
    for (const char c : std::string_view(digits)) {
      if (c == 'n') return null();
      const bool is_point = !detail::is_digit(c) && c != '-' && c != '+' && c != 'e';  // The locale may choose it.
      if (!is_point || !text.ends_with('.')) text += is_point ? '.' : c;
    }
    return literal(text);
  }

  json_writer& null() { return literal("null"); }

  template <class T>
  json_writer& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }

  /// Ends in a newline once the outermost object or array is closed.
  const std::string& text() const noexcept { return text_; }

 private:
  json_writer& literal(std::string_view token) {
    if (!after_key_ && depth_ > 0) {
      if (!is_empty_) text_ += ',';
      new_line();
    }
    after_key_ = is_empty_ = false;
    text_ += token;
    return *this;
  }

  json_writer& open(char bracket) {
    literal({&bracket, 1});
    ++depth_;
    is_empty_ = true;
    return *this;
  }

  json_writer& close(char bracket) {
    --depth_;
    if (!is_empty_) new_line();
    is_empty_ = false;
    text_ += bracket;
    if (depth_ == 0) text_ += '\n';
    return *this;
  }

  void new_line() {
    text_ += '\n';
    text_.append(2 * depth_, ' ');
  }

  std::string text_;
  std::size_t depth_ = 0;
  bool after_key_ = false, is_empty_ = false;
};

}  // namespace profcore::inline v1
