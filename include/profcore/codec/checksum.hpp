#pragma once

#include <cstdint>

#include "profcore/core/bytes.hpp"

namespace profcore::inline v1::detail {

/// zlib's checksum.
inline std::uint32_t adler32(byte_span bytes) noexcept {
  constexpr std::uint64_t modulus = 65521, lanes = 0x00ff00ff00ff00ff;
  std::uint64_t low = 1, high = 0;
  while (!bytes.empty()) {
    const byte_span run = bytes.first(bytes.size() < (1U << 20) ? bytes.size() : 1U << 20);
    std::size_t i = 0;
    // A multiplication sums four 16-bit lanes, each with its own weight, into the top one.
    for (; i + 8 <= run.size(); i += 8) {
      const auto word = load<std::uint64_t>(&run[i]);
      const std::uint64_t even = word & lanes, odd = word >> 8 & lanes;
      high += 8 * low + ((even * 0x0008000600040002 + odd * 0x0007000500030001) >> 48);
      low += (even + odd) * 0x0001000100010001 >> 48;
    }
    for (; i < run.size(); ++i) high += low += static_cast<std::uint64_t>(run[i]);
    low %= modulus;
    high %= modulus;
    bytes = bytes.subspan(run.size());
  }
  return static_cast<std::uint32_t>(high << 16 | low);
}

/// gzip's checksum, eight bytes a step. The tables are built at run time to spare every includer.
class crc32 {
 public:
  crc32() noexcept {
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t remainder = byte;
      for (auto& table : tables_) {
        for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (0xedb88320 & (0 - (remainder & 1)));
        table[byte] = remainder;
      }
    }
  }

  /// The checksum of `bytes` following bytes whose checksum was `previous`.
  std::uint32_t operator()(byte_span bytes, std::uint32_t previous = 0) const noexcept {
    std::uint32_t sum = ~previous;
    for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
      const std::uint64_t word = load<std::uint64_t>(bytes.data()) ^ sum;
      const auto part = [&](unsigned i) { return tables_[7 - i][word >> (8 * i) & 0xff]; };
      sum = part(7) ^ part(6) ^ part(5) ^ part(4) ^ part(3) ^ part(2) ^ part(1) ^ part(0);
    }
    for (const std::byte byte : bytes) sum = sum >> 8 ^ tables_[0][(sum ^ static_cast<std::uint32_t>(byte)) & 0xff];
    return ~sum;
  }

 private:
  std::uint32_t tables_[8][256];
};

}  // namespace profcore::inline v1::detail
