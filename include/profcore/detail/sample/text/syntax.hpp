#pragma once

#include <cstdint>
#include <string_view>

#include "profcore/detail/base/text.hpp"
#include "profcore/detail/sample/model.hpp"

// The text format does not quote names. These rules say where one ends, and so which names can be written.
namespace profcore::inline v1::sample::detail {

inline constexpr std::string_view frame_separator = " @ ", vtables_keyword = "vtables ";
inline constexpr std::size_t npos = std::string_view::npos;

/// In a list of `NAME:COUNT`, the colon that ends the first name: the first with only digits up to a blank.
constexpr std::size_t find_count_colon(std::string_view list) noexcept {
  for (std::size_t colon = list.find(':'); colon != npos; colon = list.find(':', colon + 1)) {
    std::size_t end = colon + 1;
    while (end < list.size() && is_digit(list[end])) ++end;
    if (end > colon + 1 && (end == list.size() || is_blank(list[end]))) return colon;
  }
  return npos;
}

/// Whether the frame ends in `:NUM` or `:NUM.NUM`.
constexpr bool ends_in_location(std::string_view text) noexcept {
  const std::size_t colon = text.rfind(':');
  return colon != npos && colon + 1 < text.size() && text.find_first_not_of("0123456789.", colon + 1) == npos;
}

/// Where a name stands.
enum class name_role : std::uint8_t { function, caller, context_leaf, inlinee, target };

/// Whether the name would be read back as it is.
inline bool fits_text(const function_name& name, name_role role) noexcept {
  if (name.is_hashed()) return name.hash() >> 32 != 0;
  const std::string_view text = name.text();
  if (text.empty()) return role != name_role::context_leaf && role != name_role::caller;
  if (text.find('\n') != npos || text.find('\r') != npos || text.find('\0') != npos) return false;
  switch (role) {
    case name_role::function:
      return !is_blank(text[0]) && text[0] != '#' && text[0] != '[';
    case name_role::inlinee:
      return !is_blank(text[0]) && !is_digit(text[0]) && !text.starts_with(vtables_keyword);
    case name_role::target:
      return !is_blank(text[0]) &&
             (find_count_colon(text) == npos || text.find_first_of(" \t", find_count_colon(text)) == npos);
    default:
      return text.find(frame_separator) == npos && (role == name_role::caller || !ends_in_location(text));
  }
}

}  // namespace profcore::inline v1::sample::detail
