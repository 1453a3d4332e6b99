#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "profcore/detail/base/byte_buffer.hpp"

namespace profcore::inline v1::detail {

/// Whether every YAML reader takes `text` without quotes for that same string.
inline bool is_plain_yaml(std::string_view text) noexcept {
  bool looks_numeric = true;
  for (const char c : text) {
    const bool is_letter = to_lower(c) >= 'a' && to_lower(c) <= 'z';
    if (!is_letter && !is_digit(c) && std::string_view("_-. ").find(c) == std::string_view::npos) return false;
    if (is_letter && to_lower(c) != 'e') looks_numeric = false;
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

  /// Any bytes. Those that are not UTF-8 are written as they are, since YAML's escapes stand for characters.
  void text(std::string_view content) {
    if (is_plain_yaml(content)) return word(content);
    char quote = '\'';
    for (const char c : content) quote = c < ' ' || c > '~' ? '"' : quote;
    out_->put(quote);
    for (const char c : content) {
      if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
        out_->put(static_cast<unsigned char>(c) < 16 ? "\\x0" : "\\x");
        out_->put_hex(static_cast<unsigned char>(c), true);
        continue;
      }
      if (c == quote || (c == '\\' && quote == '"')) out_->put(quote == '"' ? '\\' : '\'');
      out_->put(c);
    }
    out_->put(quote);
  }

 private:
  byte_buffer* out_;
  bool is_first_ = false;
};

}  // namespace profcore::inline v1::detail
