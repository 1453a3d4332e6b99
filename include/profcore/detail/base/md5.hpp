#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "profcore/core/bytes.hpp"
#include "profcore/core/config.hpp"

namespace profcore::inline v1::detail {

inline constexpr std::uint32_t md5_start[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
inline constexpr std::uint32_t md5_sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};
inline constexpr int md5_shifts[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};

/// The 16 steps of one round. Unrolling them all is no faster, and makes twice the code.
template <std::size_t Round, class Word, std::size_t Streams>
PROFCORE_DETAIL_ALWAYS_INLINE void md5_round(Word (&work)[Streams][4], const Word (&block)[Streams][16]) noexcept {
  constexpr std::size_t first_word[] = {0, 1, 5, 0}, stride[] = {1, 5, 3, 7};
  for (std::size_t first = 16 * Round; first < 16 * Round + 16; first += 4) {
#if defined(__GNUC__)
#pragma GCC unroll 8
#endif
    for (std::size_t next = 0; next < 4 * Streams; ++next) {
      const std::size_t turn = next / Streams, i = next % Streams, step = first + turn;
      const int shift = md5_shifts[Round][turn];
      Word& a = work[i][(4 - turn) % 4];
      const Word &b = work[i][(5 - turn) % 4], &c = work[i][(6 - turn) % 4], &d = work[i][(7 - turn) % 4];
      a += block[i][(first_word[Round] + stride[Round] * step) % 16] + md5_sines[step];
      if constexpr (Round == 0) a += d ^ (b & (c ^ d));
      if constexpr (Round == 1) a += (~d & c) + (d & b);
      if constexpr (Round == 2) a += b ^ (c ^ d);
      if constexpr (Round == 3) a += c ^ (b | ~d);
      a = b + (a << shift | a >> (32 - shift));
    }
  }
}

/// One block of RFC 1321, for `Streams` messages at once. `Word` is a 32-bit integer, or a vector of them.
/// Each step waits for the one before, so a second stream fills the processor's idle slots.
template <class Word, std::size_t Streams>
PROFCORE_DETAIL_ALWAYS_INLINE void md5_compress(Word (&state)[Streams][4],
                                                const Word (&block)[Streams][16]) noexcept {
  Word work[Streams][4];
  std::memcpy(work, state, sizeof work);
  md5_round<0>(work, block);
  md5_round<1>(work, block);
  md5_round<2>(work, block);
  md5_round<3>(work, block);
  for (std::size_t i = 0; i < 4 * Streams; ++i) state[i / 4][i % 4] += work[i / 4][i % 4];
}

/// Cuts a message into MD5's 64-byte blocks, padding and length included.
class md5_blocks {
 public:
  void start(std::string_view text) noexcept {
    const std::size_t spare = text.size() % 64;
    next_ = text.data();
    whole_ = text.size() / 64;
    padded_ = spare < 56 ? 1 : 2;
    char* const tail = tail_ + (spare < 56 ? 64 : 0);
    std::memset(tail_, 0, sizeof tail_);
    if (spare != 0) std::memcpy(tail, text.data() + (text.size() - spare), spare);
    tail[spare] = '\x80';
    store(tail_ + 120, std::uint64_t{text.size()} * 8);
  }

  bool done() const noexcept { return padded_ == 0; }
  /// Once done, it gives the last block again.
  const char* next() noexcept {
    if (whole_ == 0) return tail_ + (std::exchange(padded_, padded_ / 2) == 2 ? 0 : 64);
    --whole_;
    return std::exchange(next_, next_ + 64);
  }

 private:
  const char* next_ = nullptr;
  std::size_t whole_ = 0, padded_ = 0;
  char tail_[128] = {};
};

class md5 {
 public:
  PROFCORE_DETAIL_NOINLINE explicit md5(std::string_view text) noexcept {
    std::memcpy(state_, md5_start, sizeof state_);
    md5_blocks blocks;
    for (blocks.start(text); !blocks.done();) {
      const char* const bytes = blocks.next();
      std::uint32_t block[1][16];
      for (std::size_t i = 0; i < 16; ++i) block[0][i] = load<std::uint32_t>(bytes + 4 * i);
      md5_compress(state_, block);
    }
  }

  /// The halves of the digest, each read little-endian.
  std::uint64_t low() const noexcept { return std::uint64_t{state_[0][1]} << 32 | state_[0][0]; }
  std::uint64_t high() const noexcept { return std::uint64_t{state_[0][3]} << 32 | state_[0][2]; }

 private:
  std::uint32_t state_[1][4];
};

}  // namespace profcore::inline v1::detail
