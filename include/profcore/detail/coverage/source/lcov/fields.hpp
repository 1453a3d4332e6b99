#pragma once

// The numbers in a tracefile's records.

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "profcore/detail/base/text.hpp"
#include "profcore/detail/coverage/declarations.hpp"

namespace profcore::inline v1::coverage::detail::lcov {

/// Takes a field of up to 19 digits, and its comma. Anything else is left where it is.
PROFCORE_DETAIL_ALWAYS_INLINE bool take_digits(std::string_view& rest, std::uint64_t& value) noexcept {
  std::size_t size = 0;
  std::uint64_t number = 0;
  for (; size < rest.size() && is_digit(rest[size]); ++size)
    number = number * 10 + static_cast<std::uint64_t>(rest[size] - '0');
  if (size == 0 || size >= max_digits || (size != rest.size() && rest[size] != ',')) return false;
  rest.remove_prefix(std::min(size + 1, rest.size()));
  value = number;
  return true;
}

/// Tools in Perl, awk and JavaScript write counts such as `1.0e3`. It is rounded up, so that what ran is not
/// missed, and stops at 2^64-1.
template <class = void>
PROFCORE_DETAIL_COLD bool parse_real_count(std::string_view text, std::uint64_t& count) noexcept {
  const std::size_t mark = std::min(text.find_first_of("eE"), text.size());
  std::string_view fraction = text.substr(0, mark), exponent = text.substr(std::min(mark + 1, text.size()));
  const std::string_view whole = take_until(fraction, '.');
  const bool is_small = exponent.starts_with('-');
  if (is_small || exponent.starts_with('+')) exponent.remove_prefix(1);
  std::uint64_t shift = 0;
  if (whole.empty() || (mark != text.size() && (exponent.size() > 3 || !parse_number(exponent, shift))))
    return false;
  std::uint64_t places =
      is_small ? whole.size() - std::min<std::uint64_t>(shift, whole.size()) : whole.size() + shift;
  bool has_rest = false;
  count = 0;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char c : digits) {
      if (!is_digit(c)) return false;
      has_rest = has_rest || (places == 0 && c != '0');
      if (places != 0) --places, count = saturating_add(saturating_multiply(count, 10), digit_value(c));
    }
  }
  for (; places != 0; --places) count = saturating_multiply(count, 10);
  count = saturating_add(count, has_rest ? 1 : 0);
  return true;
}

}  // namespace profcore::inline v1::coverage::detail::lcov
