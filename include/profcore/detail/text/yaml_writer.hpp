#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/text.hpp"
#include "profcore/detail/text/base64.hpp"

namespace profcore::inline v1::detail {

inline bool is_utf8(std::string_view text) noexcept {
  for (std::size_t length = 0; !text.empty() && (length = utf8_length(text)) != 0;) text.remove_prefix(length);
  return text.empty();
}

/// Whether every YAML reader takes `text` without quotes for that same string.
inline bool is_plain_yaml(std::string_view text) noexcept {
  bool looks_numeric = true;
  for (const char c : text) {
    if (!is_alphanumeric(c) && std::string_view("_-. ").find(c) == std::string_view::npos) return false;
    if (is_letter(c) && to_lower(c) != 'e') looks_numeric = false;
  }
  if (text.empty() || text.front() == ' ' || text.back() == ' ' || text.front() == '-' || text.front() == '.') {
    return false;
  }
  if (is_digit(text.front()))
    return !looks_numeric && text.size() > 2 && text[1] != 'x' && text[1] != 'o' && text[1] != 'b';
  for (std::string_view words = "null true false yes no on off y n"; !words.empty();) {
    if (equal_ignoring_case(text, take_until(words, ' '))) return false;
  }
  return true;
}

/// Writes YAML in the layout of LLVM's programs: block mappings with aligned values, and flow lists on one line.
class yaml_writer {
 public:
  explicit yaml_writer(byte_buffer& out) noexcept : out_(&out) {}

  /// Begins a line with `name:`. With `is_item`, the mapping is the next item of a list.
  yaml_writer& key(std::size_t indent, std::string_view name, bool is_item = false) {
    constexpr std::size_t value_column = 16;
    section(indent, name, is_item);
    out_->put_repeated(' ', name.size() < value_column ? value_column - name.size() : 1);
    return *this;
  }

  /// The same for a key whose value begins on the next line.
  void section(std::size_t indent, std::string_view name, bool is_item = false) {
    out_->put('\n');
    out_->put_repeated(' ', indent - (is_item ? 2 : 0));
    if (is_item) out_->put("- ");
    out_->put(name);
    out_->put(':');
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
    out_->put("0x");
    out_->put_hex(number, true);
  }

  /// Any bytes. YAML's escapes stand for characters, so what is not UTF-8 is written as `!!binary`.
  void text(std::string_view content) {
    if (is_plain_yaml(content)) return word(content);
    if (!is_utf8(content)) return word(concat({"!!binary \"", to_base64(content), "\""}));
    const bool is_printable = std::ranges::all_of(content, [](char c) { return c >= ' ' && c <= '~'; });
    const char quote = is_printable ? '\'' : '"';
    out_->put(quote);
    for (std::size_t length = 0; !content.empty(); content.remove_prefix(length)) {
      length = utf8_length(content);
      if (put_escape(content.substr(0, length))) continue;
      if (content[0] == quote || (content[0] == '\\' && quote == '"')) out_->put(quote == '"' ? '\\' : '\'');
      out_->put(content.substr(0, length));
    }
    out_->put(quote);
  }

 private:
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
