#pragma once

#include <string>
#include <string_view>

#include "profcore/detail/base/text.hpp"

namespace profcore::inline v1::detail {

/// The parts of `FILE;NAME`, which keeps the static functions of several files apart.
struct local_name {
  std::string_view file, name;

  /// A plain name has an empty file.
  static constexpr local_name split(std::string_view text) noexcept {
    const std::size_t mark = text.rfind(';');
    if (mark == std::string_view::npos || mark == 0 || mark + 1 == text.size()) return {{}, text};
    return {text.substr(0, mark), text.substr(mark + 1)};
  }

  /// Instrumentation profiles also have `FILE:NAME`. A selector of Objective-C has colons of its own.
  static constexpr local_name split_either(std::string_view text) noexcept {
    const std::string_view head = text.substr(0, text.ends_with(']') ? text.rfind('[') : text.size());
    if (text.starts_with("_Z") || text.starts_with('?')) return {{}, text};
    if (head.find(';') != std::string_view::npos) return split(text);
    const std::size_t mark = head.rfind(':');
    if (mark == std::string_view::npos || mark == 0 || mark + 1 == text.size() || text[mark - 1] == ':')
      return {{}, text};
    return {text.substr(0, mark), text.substr(mark + 1)};
  }

  std::string joined() const { return file.empty() ? std::string(name) : concat({file, ";", name}); }
};

}  // namespace profcore::inline v1::detail
