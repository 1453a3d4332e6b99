// How YAML and pages hold bytes that are not text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/detail/base/text.hpp"

namespace profcore::inline v1::detail {

inline constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

inline std::string to_base64(std::string_view bytes) {
  std::string text;
  std::uint32_t bits = 0, pending = 0;
  for (const char c : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(c);
    for (pending += 8; pending >= 6; pending -= 6) text += base64_digits[bits >> (pending - 6) & 63];
  }
  if (pending != 0) text += base64_digits[bits << (6 - pending) & 63];
  return text.append((4 - text.size() % 4) % 4, '=');
}

/// Decodes in place, passing over white space. False if `text` is not base 64.
inline bool from_base64(std::string& text) {
  std::uint32_t bits = 0, pending = 0;
  std::size_t size = 0;
  bool is_padded = false;
  for (const char c : text) {
    is_padded = is_padded || c == '=';
    if (c == '=' || c == '\n' || is_blank(c)) continue;
    const std::size_t digit = base64_digits.find(c);
    if (digit == std::string_view::npos || is_padded) return false;
    bits = bits << 6 | static_cast<std::uint32_t>(digit);
    pending += 6;
    if (pending < 8) continue;
    pending -= 8;
    text[size++] = static_cast<char>(bits >> pending);
  }
  text.resize(size);
  return pending != 6;
}

}  // namespace profcore::inline v1::detail
