#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/text.hpp"
#include "profcore/detail/text/base64.hpp"
#include "profcore/detail/text/yaml_words.hpp"

namespace profcore::inline v1::detail {

inline bool is_printable_ascii(std::string_view text) noexcept {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

inline bool is_utf8(std::string_view text) noexcept {
  if (is_printable_ascii(text)) return true;
  for (std::size_t length = 0; !text.empty() && (length = utf8_length(text)) != 0;) text.remove_prefix(length);
  return text.empty();
}

/// Whether every YAML reader takes `text` without quotes for that same string.
inline bool is_plain_yaml(std::string_view text) noexcept {
  const auto is_harmless = [](char c) { return is_in_yaml_word(c) || c == '-' || c == '.' || c == ' '; };
  if (!std::ranges::all_of(text, is_harmless)) return false;
  const bool looks_numeric = std::ranges::none_of(text, [](char c) { return is_letter(c) && to_lower(c) != 'e'; });
  if (text.empty() || text.front() == ' ' || text.back() == ' ' || text.front() == '-' || text.front() == '.') {
    return false;
  }
  if (is_digit(text.front()))
    return !looks_numeric && text.size() > 2 && text[1] != 'x' && text[1] != 'o' && text[1] != 'b';
  for (std::string_view words = "null true false yes no on off y n"; text.size() <= 5 && !words.empty();) {
    if (equal_ignoring_case(text, take_until(words, ' '))) return false;
  }
  return true;
}

/// Writes YAML in the layout of LLVM's programs: block mappings with aligned values, and flow lists on one line.
class yaml_writer {
 public:
  explicit yaml_writer(byte_buffer& out) noexcept : out_(&out) {}

  /// Begins a line with `name:`. With `is_item`, the mapping is the next item of a list.
  PROFCORE_DETAIL_ALWAYS_INLINE yaml_writer& key(std::size_t indent, std::string_view name, bool is_item = false) {
    constexpr std::size_t value_column = 16;
    begin_line(indent, name, is_item, name.size() < value_column ? value_column - name.size() : 1);
    return *this;
  }

  /// The same for a key whose value begins on the next line.
  void section(std::size_t indent, std::string_view name, bool is_item = false) {
    begin_line(indent, name, is_item, 0);
  }

  /// Begins a flow list or mapping.
  yaml_writer& open(char bracket) {
    out_->put(bracket);
    out_->put(' ');
    is_first_ = true;
    return *this;
  }
  void close(char bracket) {
    out_->put(' ');
    out_->put(bracket);
    is_first_ = false;
  }
  yaml_writer& item() {
    if (!std::exchange(is_first_, false)) out_->put(", ");
    return *this;
  }
  yaml_writer& field(std::string_view name) {
    item().word(name);
    out_->put(": ");
    return *this;
  }

  void word(std::string_view plain) { out_->put(plain); }
  void decimal(std::uint64_t number) { out_->put_decimal(number); }
  void hexadecimal(std::uint64_t number) {
    const int digits = (67 - std::countl_zero(number | 1)) / 4;
    char* next = extend(2 + static_cast<std::size_t>(digits));
    *next++ = '0';
    *next++ = 'x';
    for (int i = digits; i-- > 0;) *next++ = "0123456789ABCDEF"[number >> 4 * i & 15];
  }

  /// Any bytes. YAML's escapes stand for characters, so what is not UTF-8 is written as `!!binary`.
  void text(std::string_view content) {
    if (is_plain_yaml(content)) return word(content);
    if (!is_utf8(content)) return word(concat({"!!binary \"", to_base64(content), "\""}));
    const bool is_printable = is_printable_ascii(content);
    const char quote = is_printable ? '\'' : '"';
    out_->put(quote);
    if (is_printable && content.find(quote) == content.npos) out_->put(std::exchange(content, {}));
    for (std::size_t length = 0; !content.empty(); content.remove_prefix(length)) {
      length = utf8_length(content);
      if (put_escape(content.substr(0, length))) continue;
      if (content[0] == quote || (content[0] == '\\' && quote == '"')) out_->put(quote == '"' ? '\\' : '\'');
      out_->put(content.substr(0, length));
    }
    out_->put(quote);
  }

 private:
  char* extend(std::size_t size) { return reinterpret_cast<char*>(out_->extend(size)); }

  /// Inlined, since its sizes are constants.
  PROFCORE_DETAIL_ALWAYS_INLINE void begin_line(std::size_t indent, std::string_view name, bool is_item,
                                                std::size_t padding) {
    const std::size_t size = 1 + indent + name.size() + 1 + padding;
    char* const line = extend(size);
    std::memset(line, ' ', size);
    line[0] = '\n';
    if (is_item) line[indent - 1] = '-';
    std::memcpy(line + 1 + indent, name.data(), name.size());
    line[1 + indent + name.size()] = ':';
  }

  /// Control characters, and the few others that YAML forbids or takes for line breaks.
  bool put_escape(std::string_view character) {
    if (character.size() > 3) return false;
    std::uint32_t code = static_cast<unsigned char>(character[0]) & (character.size() == 1 ? 0x7fU : 0x1fU);
    for (const char c : character.substr(1)) code = code << 6 | (static_cast<unsigned char>(c) & 0x3fU);
    if (code >= ' ' && (code < 0x7f || code > 0x9f) && code >> 1 != 0x2028 >> 1 && code != 0xfeff && code < 0xfffe)
      return false;
    out_->put(code < 16 ? "\\x0" : code < 256 ? "\\x" : "\\u");
    out_->put_hex(code, true);
    return true;
  }

  byte_buffer* out_;
  bool is_first_ = false;
};

}  // namespace profcore::inline v1::detail
