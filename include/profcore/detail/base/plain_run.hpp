#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "profcore/core/bytes.hpp"

namespace profcore::inline v1::detail {

/// How many bytes at the start of `text` are printable ASCII other than `Special`.
template <char... Special>
std::size_t plain_run(std::string_view text) noexcept {
  constexpr std::uint64_t ones = 0x0101010101010101, tops = 0x80 * ones;
  std::size_t at = 0;
  // Mangled names are long and plain, so they are tested eight bytes at a time.
  for (; text.size() - at >= 8; at += 8) {
    const auto word = load<std::uint64_t>(text.data() + at);
    const auto has = [&](char c) { return (word ^ ones * static_cast<unsigned char>(c)) - ones; };
    const std::uint64_t found = (word | (word - 0x20 * ones) | (word + ones) | (has(Special) | ...)) & tops;
    if (found != 0) return at + static_cast<std::size_t>(std::countr_zero(found)) / 8;
  }
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && ((c != Special) && ...); };
  while (at < text.size() && is_plain(text[at])) ++at;
  return at;
}

}  // namespace profcore::inline v1::detail
