#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

namespace cli {

/// Such as `12.50%`.
inline std::string percent(double percentage, int decimals) {
  char text[64];
  std::snprintf(text, sizeof text, "%.*f%%", decimals, percentage);
  return text;
}

/// The same for `part` of `whole`, and 0 of nothing. It divides first, as LLVM does, so that ties round alike.
inline std::string percent(std::uint64_t part, std::uint64_t whole, int decimals) {
  return percent(whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole) * 100, decimals);
}

}  // namespace cli
