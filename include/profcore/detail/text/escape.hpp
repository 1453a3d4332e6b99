#pragma once

// Writing any bytes as the text of XML, HTML and compact JSON.

#include <bit>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "profcore/detail/base/byte_buffer.hpp"

namespace profcore::inline v1::detail {

/// How many bytes at the start of `text` are printable ASCII other than `Special`.
template <char... Special>
std::size_t plain_run(std::string_view text) noexcept {
  constexpr std::uint64_t ones = 0x0101010101010101, tops = 0x80 * ones;
  std::size_t at = 0;
  // Mangled names are long and plain, so they are tested eight bytes at a time.
  for (; text.size() - at >= 8; at += 8) {
    const auto word = load<std::uint64_t>(text.data() + at);
    const auto has = [&](char c) { return (word ^ ones * static_cast<unsigned char>(c)) - ones; };
    const std::uint64_t found = (word | (word - 0x20 * ones) | (word + ones) | (has(Special) | ...)) & tops;
    if (found != 0) return at + static_cast<std::size_t>(std::countr_zero(found)) / 8;
  }
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && ((c != Special) && ...); };
  while (at < text.size() && is_plain(text[at])) ++at;
  return at;
}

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

/// With its quotes, and escaped as LLVM does: a byte that is not UTF-8 becomes U+FFFD. Within a page, `<` is
/// escaped too, so that nothing can end the script element.
template <class = void>
void put_json_string(byte_buffer& out, std::string_view text, bool is_in_page = false) {
  out.put('"');
  while (!text.empty()) {
    const std::size_t plain = is_in_page ? plain_run<'"', '\\', '<'>(text) : plain_run<'"', '\\'>(text);
    out.put(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) break;
    const char c = text.front();
    const std::size_t length = utf8_length(text);
    if (const std::size_t known = std::string_view("\"\\\t\n\r").find(c); known != std::string_view::npos) {
      out.put('\\');
      out.put("\"\\tnr"[known]);
    } else if (length == 1 && (c < ' ' || (c == '<' && is_in_page))) {
      out.put("\\u00");
      out.put(hex_string(text.substr(0, 1)));
    } else {
      out.put(length == 0 ? "\xef\xbf\xbd" : text.substr(0, length));
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  out.put('"');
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

/// A JSON array of numbers, without its closing bracket.
template <class = void>
void put_open_array(byte_buffer& out, std::initializer_list<std::uint64_t> numbers) {
  const std::size_t start = out.size();
  char* const first = reinterpret_cast<char*>(out.extend(21 * numbers.size()));
  char* next = first;
  for (const std::uint64_t number : numbers) {
    *next++ = ',';
    if (number < 10) {
      *next++ = static_cast<char>('0' + number);
    } else {
      next = std::to_chars(next, next + 20, number).ptr;
    }
  }
  *first = '[';
  out.resize(start + static_cast<std::size_t>(next - first));
}

/// Puts a comma, unless an array or object has just been opened.
inline void put_separator(byte_buffer& out) {
  if (!out.text().ends_with('[') && !out.text().ends_with('{')) out.put(',');
}

}  // namespace profcore::inline v1::detail
