#pragma once

#include <cstdint>
#include <string>

#include "profcore/coverage/checks.hpp"
#include "profcore/detail/text/escape.hpp"

namespace profcore::inline v1::coverage::detail {

inline constexpr figure summary::* metric_figures[] = {&summary::lines, &summary::functions, &summary::regions,
                                                       &summary::branches, &summary::mcdc};

inline std::string hundredths(std::uint64_t value) {
  return concat({value / 100, ".", value / 10 % 10, value % 10});
}

/// Rounded down, so that only all is 100.
inline std::uint64_t hundredths_of(const figure& part) noexcept {
  const std::uint64_t scale = part.total / (max_u64 / 10000) + 1;
  return part.total == 0 ? 0 : part.covered / scale * 10000 / (part.total / scale);
}

inline std::string percent_text(const figure& part) {
  return part.total == 0 ? "-" : hundredths(hundredths_of(part)) + "%";
}

/// LLVM rounds to the nearest, which can show a figure that a threshold of the same value fails.
inline std::string shown_percent(const figure& part, combine_mode mode) {
  return (mode == combine_mode::llvm ? format_real(part.percent(), std::chars_format::fixed, 2)
                                     : hundredths(hundredths_of(part))) +
         "%";
}

inline std::string range_text(const line_range& lines) {
  return lines.first == lines.last ? concat({lines.first}) : concat({lines.first, "-", lines.last});
}

/// Such as `lines went from 80.00% to 82.50%: 7 gained, 2 lost`.
template <class = void>
std::string change_text(const comparison& changes) {
  return concat({"lines went from ", percent_text(changes.before), " to ", percent_text(changes.after), ": ",
                 changes.gained, " gained, ", changes.lost, " lost"});
}

}  // namespace profcore::inline v1::coverage::detail
