#pragma once

#include <bit>
#include <cstdint>

#include "profcore/detail/base/byte_buffer.hpp"

namespace profcore::inline v1::detail {

inline void put_utf8(byte_buffer& out, std::uint32_t code_point) {
  if (code_point < 0x80) return out.put(static_cast<char>(code_point));
  const unsigned trailing = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  out.put(static_cast<char>(0xff80U >> trailing | code_point >> (6 * trailing)));
  for (unsigned i = trailing; i-- > 0;) out.put(static_cast<char>(0x80 | (code_point >> (6 * i) & 0x3f)));
}

/// Turns UTF-16, as PowerShell and Notepad save it, into UTF-8, across any split into chunks.
class utf16_decoder {
 public:
  explicit utf16_decoder(std::endian order = std::endian::little) noexcept : order_(order) {}

  /// False at a surrogate without its partner.
  bool convert(byte_span chunk, byte_buffer& out) {
    for (const std::byte byte : chunk) {
      unit_[held_++] = byte;
      if (held_ < 2) continue;
      held_ = 0;
      const std::uint32_t unit = load<std::uint16_t>(unit_, order_);
      const bool is_high = unit >> 10 == 0x36, is_low = unit >> 10 == 0x37;
      if (is_low != (high_ != 0)) return false;
      if (!is_high) put_utf8(out, is_low ? 0x10000 + ((high_ & 0x3ff) << 10 | (unit & 0x3ff)) : unit);
      high_ = is_high ? unit : 0;
    }
    return true;
  }

  bool is_between_characters() const noexcept { return held_ == 0 && high_ == 0; }

 private:
  std::endian order_;
  std::byte unit_[2] = {};
  unsigned held_ = 0;
  std::uint32_t high_ = 0;
};

}  // namespace profcore::inline v1::detail
