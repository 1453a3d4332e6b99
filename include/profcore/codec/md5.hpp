#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "profcore/core/bytes.hpp"
#include "profcore/core/config.hpp"

namespace profcore::inline v1 {
namespace detail {

/// MD5 as RFC 1321 defines it.
class md5 {
 public:
  explicit md5(std::string_view text) noexcept {
    const std::uint64_t bits = std::uint64_t{text.size()} * 8;
    for (; text.size() >= 64; text.remove_prefix(64)) compress(text.data());
    char tail[128] = {};
    if (!text.empty()) std::memcpy(tail, text.data(), text.size());
    tail[text.size()] = '\x80';
    const bool two_blocks = text.size() >= 56;
    store(tail + (two_blocks ? 120 : 56), bits);
    compress(tail);
    if (two_blocks) compress(tail + 64);
  }

  /// The halves of the digest, each read little-endian.
  std::uint64_t low() const noexcept { return std::uint64_t{state_[1]} << 32 | state_[0]; }
  std::uint64_t high() const noexcept { return std::uint64_t{state_[3]} << 32 | state_[2]; }

 private:
  static constexpr std::uint32_t sines[64] = {
      0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
      0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
      0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
      0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
      0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
      0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
      0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
      0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};
  static constexpr int shifts[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};

  void compress(const char* block) noexcept {
    std::uint32_t a = state_[0], b = state_[1], c = state_[2], d = state_[3];
#if defined(__GNUC__)
#pragma GCC unroll 64
#endif
    for (std::size_t step = 0; step < 64; ++step) {
      constexpr std::size_t first_word[] = {0, 1, 5, 0}, stride[] = {1, 5, 3, 7};
      const std::size_t round = step / 16;
      const std::uint32_t mixed[] = {d ^ (b & (c ^ d)), (d & b) + (~d & c), b ^ (c ^ d), c ^ (b | ~d)};
      a += sines[step] + load<std::uint32_t>(block + (first_word[round] + stride[round] * step) % 16 * 4);
      const std::uint32_t next = b + std::rotl(a + mixed[round], shifts[round][step % 4]);
      a = d;
      d = c;
      c = b;
      b = next;
    }
    state_[0] += a;
    state_[1] += b;
    state_[2] += c;
    state_[3] += d;
  }

  std::uint32_t state_[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
};

}  // namespace detail

/// LLVM's hash of a function name, also called its GUID: the first 8 bytes of its MD5.
inline std::uint64_t name_hash(std::string_view name) noexcept { return detail::md5(name).low(); }

}  // namespace profcore::inline v1
