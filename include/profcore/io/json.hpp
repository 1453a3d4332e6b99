#pragma once

// Writing JSON.

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/core/config.hpp"

namespace profcore::inline v1 {

/// Builds indented JSON. Any bytes make a valid string: one that is not UTF-8 is written as `\udc80` to
/// `\udcff`, which Python's `surrogateescape` turns back into the byte. The caller keeps the calls in order.
class json_writer {
 public:
  json_writer& begin_object() { return open('{'); }
  json_writer& end_object() { return close('}'); }
  json_writer& begin_array() { return open('['); }
  json_writer& end_array() { return close(']'); }

  /// Names the next value of an object.
  PROFCORE_API json_writer& key(std::string_view name);
  PROFCORE_API json_writer& value(std::string_view string);
  template <std::integral T>
  json_writer& value(T number) {
    if constexpr (std::same_as<T, bool>) {
      return literal(number ? "true" : "false");
    } else {
      return literal(std::to_string(number));
    }
  }
  /// Has 12 significant digits. A number that is not finite becomes null.
  template <std::floating_point T>
  json_writer& value(T number) {
    return real(static_cast<double>(number));
  }
  json_writer& null() { return literal("null"); }

  /// A key and its value.
  template <class T>
  json_writer& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }

  /// Ends in a newline once the outermost object or array is closed.
  const std::string& text() const noexcept { return text_; }

 private:
  PROFCORE_API json_writer& real(double number);
  PROFCORE_API json_writer& literal(std::string_view token);
  PROFCORE_API json_writer& open(char bracket);
  PROFCORE_API json_writer& close(char bracket);

  std::string text_;
  std::size_t depth_ = 0;
  bool after_key_ = false, is_empty_ = false;
};

}  // namespace profcore::inline v1
