#pragma once

// Showing an input's text.

#include <string>
#include <string_view>

#include "profcore/core/config.hpp"
#include "profcore/detail/base/text.hpp"

namespace profcore::inline v1 {

/// `text` as one line that is safe to show on a terminal. Control characters other than the tab, and bytes that are
/// not UTF-8, are written as in `\x1b`. Names of files and functions can hold any of them.
inline std::string printable(std::string_view text) {
  std::string out;
  detail::append_printable(out, text, text.size());
  return out;
}

}  // namespace profcore::inline v1
