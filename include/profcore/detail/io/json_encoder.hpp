#pragma once

#include <cfloat>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/plain_run.hpp"

namespace profcore::inline v1::detail {

/// A key that the compiler has found to need no escapes.
struct plain_key {
  std::string_view text;

  consteval plain_key(const char* name) : text(name) {
    for (const char c : text) {
      if (!is_letter(c) && c != '_') is_not_plain();
    }
  }
  static void is_not_plain() {}
};

/// All JSON is written through this, which puts in the commas and the escapes.
///
/// Into a `std::string` it writes as `json_writer` describes. Into a `byte_buffer&` it writes as LLVM does: without
/// spaces, and with U+FFFD for a byte that is not UTF-8. `IsSpaced` adds one after each comma and colon, as gcov
/// does.
template <class Buffer, bool IsSpaced = false>
class json_encoder {
  static constexpr bool is_indented = std::same_as<Buffer, std::string>;

 public:
  json_encoder() = default;
  /// It may go on with a list that another encoder began.
  explicit json_encoder(byte_buffer& out, bool follows_item = false) noexcept
      : out_(out), last_(follows_item ? token::item : token::bracket) {}

  /// Also escapes `<`, so that nothing can end the script element.
  static json_encoder in_page(byte_buffer& out) noexcept {
    json_encoder json(out);
    json.is_in_page_ = true;
    return json;
  }

  const std::remove_reference_t<Buffer>& written() const noexcept { return out_; }

  json_encoder& begin_object() { return open('{'); }
  json_encoder& end_object() { return close('}'); }
  json_encoder& begin_array() { return open('['); }
  json_encoder& end_array() { return close(']'); }

  /// Begins an array with some numbers. Most of an export is written here.
  PROFCORE_DETAIL_NOINLINE json_encoder& begin_array(std::initializer_list<std::uint64_t> numbers) {
    separate();
    const std::size_t start = out_.size();
    char* const first = reinterpret_cast<char*>(out_.extend((max_digits + 1) * numbers.size()));
    char* next = first;
    for (const std::uint64_t number : numbers) {
      *next++ = ',';
      if (number < 10) {
        *next++ = static_cast<char>('0' + number);
      } else {
        next = std::to_chars(next, next + max_digits, number).ptr;
      }
    }
    *first = '[';
    out_.resize(start + static_cast<std::size_t>(next - first));
    return *this;
  }

  PROFCORE_DETAIL_NOINLINE json_encoder& key(plain_key name) {
    separate();
    put('"'), put(name.text), put('"');
    return end_key();
  }
  json_encoder& escaped_key(std::string_view name) { return value(name).end_key(); }

  PROFCORE_DETAIL_NOINLINE json_encoder& value(std::string_view text) {
    separate();
    put('"');
    for (;;) {
      const std::size_t plain = is_in_page_ ? plain_run<'"', '\\', '<'>(text) : plain_run<'"', '\\'>(text);
      put(text.substr(0, plain));
      if (plain == text.size()) return put('"'), *this;
      text.remove_prefix(plain + put_character(text.substr(plain)));
    }
  }
  template <std::integral T>
  json_encoder& value(T number) {
    if constexpr (std::same_as<T, bool>) {
      separate();
      number ? put("true") : put("false");
      return *this;
    } else {
      return integer<std::conditional_t<std::signed_integral<T>, std::int64_t, std::uint64_t>>(number);
    }
  }
  /// A number that is not finite becomes null.
  PROFCORE_DETAIL_NOINLINE json_encoder& value(double number, int digits) {
    if (!(number >= -DBL_MAX && number <= DBL_MAX)) return null();
    char text[32];
    return splice({text, std::to_chars(text, std::end(text), number, std::chars_format::general, digits).ptr});
  }
  json_encoder& null() { return splice("null"); }

  /// Adds the values, if any, that another encoder wrote.
  PROFCORE_DETAIL_NOINLINE json_encoder& splice(std::string_view encoded) {
    if (!encoded.empty()) separate(), put(encoded);
    return *this;
  }

  /// The next item, unless it is the first, begins a line.
  json_encoder& break_line() {
    if (std::exchange(last_, token::bracket) == token::item) put(",\n");
    return *this;
  }

 private:
  enum class token : std::uint8_t { bracket, key, item };

  void put(char c) {
    if constexpr (is_indented) {
      out_ += c;
    } else {
      out_.put(c);
    }
  }
  void put(std::string_view text) {
    if constexpr (is_indented) {
      out_ += text;
    } else {
      out_.put(text);
    }
  }

  /// Comes before each key and value.
  void separate() {
    const token last = std::exchange(last_, token::item);
    if (last == token::item && (!is_indented || depth_ != 0)) IsSpaced ? put(", ") : put(',');
    if (last != token::key && depth_ != 0) indent();
  }

  void indent() {
    if constexpr (is_indented) out_.append("\n").append(2 * depth_, ' ');
  }

  json_encoder& open(char bracket) {
    separate();
    put(bracket);
    if (is_indented) ++depth_;
    last_ = token::bracket;
    return *this;
  }

  json_encoder& close(char bracket) {
    if (is_indented) --depth_;
    if (std::exchange(last_, token::item) != token::bracket) indent();
    put(bracket);
    if (is_indented && depth_ == 0) put('\n');
    return *this;
  }

  json_encoder& end_key() {
    put(is_indented || IsSpaced ? ": " : ":");
    last_ = token::key;
    return *this;
  }

  template <class T>
  PROFCORE_DETAIL_NOINLINE json_encoder& integer(T number) {
    char text[max_digits];
    return splice({text, std::to_chars(text, std::end(text), number).ptr});
  }

  /// The first of `text`, which is not plain. Returns its length.
  PROFCORE_DETAIL_NOINLINE std::size_t put_character(std::string_view text) {
    const char c = text.front();
    const std::size_t length = utf8_length(text);
    const std::size_t known = std::string_view(is_indented ? "\"\\" : "\"\\\t\n\r").find(c);
    if (known != std::string_view::npos) {
      put('\\'), put("\"\\tnr"[known]);
    } else if (length == 0 ? is_indented : length == 1 && (c < ' ' || c == '<')) {
      put(length == 0 ? "\\udc" : "\\u00"), put(hex_string(text.substr(0, 1)));
    } else {
      put(length == 0 ? "\xef\xbf\xbd" : text.substr(0, length));
    }
    return length == 0 ? 1 : length;
  }

  Buffer out_;
  std::size_t depth_ = 0;  // Only if it is indented.
  token last_ = token::bracket;
  bool is_in_page_ = false;
};

using compact_json = json_encoder<byte_buffer&>;

}  // namespace profcore::inline v1::detail
