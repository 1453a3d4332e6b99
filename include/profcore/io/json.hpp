#pragma once

// Writing JSON.

#include <concepts>
#include <string>
#include <string_view>

#include "profcore/detail/io/json_encoder.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1 {

/// Builds indented JSON. Any bytes make a valid string: one that is not UTF-8 is written as `\udc80` to
/// `\udcff`, which Python's `surrogateescape` turns back into the byte. The caller keeps the calls in order.
class json_writer {
 public:
  PROFCORE_API json_writer& begin_object();
  PROFCORE_API json_writer& end_object();
  PROFCORE_API json_writer& begin_array();
  PROFCORE_API json_writer& end_array();

  /// Names the next value of an object.
  PROFCORE_API json_writer& key(std::string_view name);
  PROFCORE_API json_writer& value(std::string_view string);
  template <std::integral T>
  json_writer& value(T number) {
    return json_.value(number), *this;
  }
  /// Has 12 significant digits. A number that is not finite becomes null.
  template <std::floating_point T>
  json_writer& value(T number) {
    return json_.value(static_cast<double>(number), 12), *this;
  }
  PROFCORE_API json_writer& null();

  /// A key and its value.
  template <class T>
  json_writer& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }

  /// Ends in a newline once the outermost object or array is closed.
  const std::string& text() const noexcept { return json_.written(); }

 private:
  detail::json_encoder<std::string> json_;
};

/// The account of a merge as `profcore merge --report` writes it.
PROFCORE_API std::string to_json(const merge_report& report);

}  // namespace profcore::inline v1
