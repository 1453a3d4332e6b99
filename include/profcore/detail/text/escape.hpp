#pragma once

// Writing any bytes as the text of XML and HTML.

#include <charconv>
#include <cstdint>
#include <string_view>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/plain_run.hpp"

namespace profcore::inline v1::detail {

/// For the content or a quoted attribute of XML or HTML. A byte that is not UTF-8 is taken for Latin-1, so that it
/// stays one character. A control character, which XML can't hold, becomes its picture; tabs stay.
template <class = void>
void put_markup_text(byte_buffer& out, std::string_view text) {
  while (!text.empty()) {
    const std::size_t plain = plain_run<'"', '&', '\'', '<', '>'>(text);
    out.put(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) return;
    const auto byte = static_cast<unsigned char>(text.front());
    const std::size_t length = utf8_length(text);
    const std::string_view character = text.substr(0, length == 0 ? 1 : length);
    text.remove_prefix(character.size());
    if (byte == '<' || byte == '>' || byte == '&') {
      out.put(byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : "&amp;");
    } else if ((length == 0 && byte < 0xa0) || character == "\xef\xbf\xbe" || character == "\xef\xbf\xbf") {
      out.put("\xef\xbf\xbd");
    } else if (length == 0 || byte == '"' || byte == '\'' || byte == 0x7f || (byte < ' ' && byte != '\t')) {
      out.put("&#");
      out.put_decimal(byte < ' ' ? 0x2400U + byte : byte == 0x7f ? 0x2421U : byte);
      out.put(';');
    } else {
      out.put(character);
    }
  }
}

/// As `printf` would, in any locale.
template <class = void>
std::string format_real(double value, std::chars_format style, int precision) {
  char digits[64];
  return {digits, std::to_chars(digits, digits + sizeof digits, value, style, precision).ptr};
}

/// Text or a number. Erasing the type keeps the many calls of `put_all` small.
struct text_or_number {
  const char* text = nullptr;
  std::uint64_t size_or_number = 0;

  text_or_number(std::string_view part) noexcept
      : text(part.empty() ? "" : part.data()), size_or_number(part.size()) {}
  text_or_number(const char* part) noexcept : text_or_number(std::string_view(part)) {}
  text_or_number(const std::string& part) noexcept : text_or_number(std::string_view(part)) {}
  template <std::unsigned_integral T>
  text_or_number(T number) noexcept : size_or_number(number) {}
};

template <class = void>
PROFCORE_DETAIL_NOINLINE void put_all(byte_buffer& out, std::initializer_list<text_or_number> parts) {
  for (const text_or_number& part : parts) {
    if (part.text == nullptr) {
      out.put_decimal(part.size_or_number);
    } else {
      out.put(std::string_view(part.text, to_size(part.size_or_number)));
    }
  }
}

}  // namespace profcore::inline v1::detail
