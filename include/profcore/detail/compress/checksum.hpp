#pragma once

#include <cstdint>
#include <cstring>

#include "profcore/core/bytes.hpp"
#include "profcore/detail/base/simd.hpp"

namespace profcore::inline v1::detail {

/// zlib's checksum.
inline std::uint32_t adler32(byte_span bytes) noexcept {
  constexpr std::size_t modulus = 65521, run_size = 65536;  // Short enough for sums of sums to fit in 32 bits.
  std::uint64_t low = 1, high = 0;
  while (!bytes.empty()) {
    byte_span run = bytes.first(bytes.size() < run_size ? bytes.size() : run_size);
    bytes = bytes.subspan(run.size());
#if PROFCORE_DETAIL_X86_SIMD || PROFCORE_DETAIL_NEON
    // Rows of 16 bytes are summed by column. Column `4 * lane + k` is in vector `k`.
    using lanes [[gnu::vector_size(16)]] = std::uint32_t;
    lanes sums[4] = {}, sums_of_sums[4] = {}, row;
    high += run.size() / 16 * 16 * low;
    for (; run.size() >= 16; run = run.subspan(16)) {
      std::memcpy(&row, run.data(), 16);
#pragma GCC unroll 4
      for (unsigned k = 0; k < 4; ++k) sums_of_sums[k] += sums[k] += row >> (8 * k) & 0xff;
    }
    for (std::size_t column = 0; column < 16; ++column) {
      const std::uint64_t sum = sums[column % 4][column / 4];
      high += 16 * std::uint64_t{sums_of_sums[column % 4][column / 4]} - column * sum;
      low += sum;
    }
#endif
    for (const std::byte byte : run) high += low += static_cast<std::uint8_t>(byte);
    low %= modulus;
    high %= modulus;
  }
  return static_cast<std::uint32_t>(high << 16 | low);
}

/// They are built at run time to spare every includer.
struct crc32_tables {
  std::uint32_t remainders[8][256];

  crc32_tables() noexcept {
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t remainder = byte;
      for (auto& table : remainders) {
        for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (0xedb88320 & (0 - (remainder & 1)));
        table[byte] = remainder;
      }
    }
  }
};

/// gzip's checksum of `bytes`, following bytes whose checksum was `previous`. It takes eight bytes a step.
inline std::uint32_t crc32(byte_span bytes, std::uint32_t previous = 0) noexcept {
  static const crc32_tables tables;
  std::uint32_t sum = ~previous;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    const std::uint64_t word = load<std::uint64_t>(bytes.data()) ^ sum;
    const auto part = [&](unsigned i) { return tables.remainders[7 - i][word >> (8 * i) & 0xff]; };
    sum = part(7) ^ part(6) ^ part(5) ^ part(4) ^ part(3) ^ part(2) ^ part(1) ^ part(0);
  }
  for (const std::byte byte : bytes)
    sum = sum >> 8 ^ tables.remainders[0][(sum ^ static_cast<std::uint32_t>(byte)) & 0xff];
  return ~sum;
}

}  // namespace profcore::inline v1::detail
