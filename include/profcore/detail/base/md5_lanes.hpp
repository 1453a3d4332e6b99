#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/base/simd.hpp"

// MD5 cannot be sped up within a message, so many names are hashed at once, one in each vector lane.
namespace profcore::inline v1::detail {

#if PROFCORE_DETAIL_X86_SIMD || PROFCORE_DETAIL_NEON

using md5_x4 [[gnu::vector_size(16)]] = std::uint32_t;
using md5_x8 [[gnu::vector_size(32)]] = std::uint32_t;

/// Sets `block[w][lane]` to word `w` of `bytes[lane]`: a 4-by-4 transposition in each half of a vector.
template <class Word>
PROFCORE_DETAIL_ALWAYS_INLINE void md5_transpose(Word (&block)[16], const char* const* bytes) noexcept {
  for (std::size_t quarter = 0; quarter < 4; ++quarter) {
    Word rows[4];
#pragma GCC unroll 4
    for (std::size_t row = 0; row < 4; ++row) {
      md5_x4 low, high;
      std::memcpy(&low, bytes[row] + 16 * quarter, 16);
      if constexpr (sizeof(Word) == 16) {
        rows[row] = low;
      } else {
        std::memcpy(&high, bytes[row + 4] + 16 * quarter, 16);
        rows[row] = __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
      }
    }
#pragma GCC unroll 2
    for (int pass = 0; pass < 2; ++pass) {
      const Word old[4] = {rows[0], rows[1], rows[2], rows[3]};
#pragma GCC unroll 2
      for (std::size_t i = 0; i < 2; ++i) {
        if constexpr (sizeof(Word) == 16) {
          rows[2 * i] = __builtin_shufflevector(old[i], old[i + 2], 0, 4, 1, 5);
          rows[2 * i + 1] = __builtin_shufflevector(old[i], old[i + 2], 2, 6, 3, 7);
        } else {
          rows[2 * i] = __builtin_shufflevector(old[i], old[i + 2], 0, 8, 1, 9, 4, 12, 5, 13);
          rows[2 * i + 1] = __builtin_shufflevector(old[i], old[i + 2], 2, 10, 3, 11, 6, 14, 7, 15);
        }
      }
    }
#pragma GCC unroll 4
    for (std::size_t row = 0; row < 4; ++row) block[4 * quarter + row] = rows[row];
  }
}

/// Sets `block[w][lane]` to the word at `offset + 4 * w` of `names[lane]`, with zeros past the name's end.
template <class Word>
PROFCORE_DETAIL_ALWAYS_INLINE void md5_load(Word (&block)[16], const std::string_view* names,
                                            std::size_t offset) noexcept {
  constexpr std::size_t width = sizeof(Word) / 4;
  char tails[width][64];
  const char* bytes[width];
  for (std::size_t lane = 0; lane < width; ++lane) {
    const std::string_view rest = names[lane].substr(std::min(offset, names[lane].size()));
    bytes[lane] = rest.size() >= 64 ? rest.data() : tails[lane];
    if (rest.size() >= 64) continue;
    std::memset(tails[lane], 0, 64);
    rest.copy(tails[lane], rest.size());
  }
  md5_transpose(block, bytes);
}

#if PROFCORE_DETAIL_X86_SIMD
#define PROFCORE_DETAIL_AVX512 [[gnu::target("avx512f,avx512bw,bmi2")]]

using md5_x16 [[gnu::vector_size(64)]] = std::uint32_t;

inline bool has_avx512() noexcept { return __builtin_cpu_supports("avx512bw") != 0; }

/// A masked load needs neither a copy nor a branch.
template <class = void>
PROFCORE_DETAIL_AVX512 void md5_load(md5_x16 (&block)[16], const std::string_view* names,
                                     std::size_t offset) noexcept {
  using row [[gnu::vector_size(64)]] = char;
#if defined(__clang__)
  using address = const row*;
#else
  using address = const char*;
#endif
  md5_x16 rows[2][16];
#pragma GCC unroll 16
  for (std::size_t lane = 0; lane < 16; ++lane) {
    const std::size_t start = std::min(offset, names[lane].size());
    __builtin_prefetch(names[lane].data() + std::min(offset + 127, names[lane].size()));
    const auto present = __builtin_ia32_bzhi_di(~0ULL, std::min<std::size_t>(names[lane].size() - start, 64));
    rows[0][lane] = reinterpret_cast<md5_x16>(
        __builtin_ia32_loaddquqi512_mask(reinterpret_cast<address>(names[lane].data() + start), row{}, present));
  }
#pragma GCC unroll 32
  for (std::size_t step = 0; step < 32; ++step) {
    const std::size_t pass = step / 8, i = step % 8;
    const md5_x16 a = rows[pass % 2][i], b = rows[pass % 2][i + 8];
    md5_x16* const to = (pass == 3 ? block : rows[1 - pass % 2]) + 2 * i;
    to[0] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    to[1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  }
}
#endif

inline constexpr std::size_t md5_streams = 2;

constexpr std::size_t md5_last_block(std::size_t size) noexcept { return (size + 8) / 64; }

/// One name for each lane of `md5_streams` vectors. A lane stands still after its last block.
template <class Word>
PROFCORE_DETAIL_ALWAYS_INLINE void md5_group(Word (&digests)[md5_streams][4],
                                             const std::string_view* names) noexcept {
  constexpr std::size_t width = sizeof(Word) / 4;
  std::uint32_t each_size[md5_streams * width], longest = 0;
  for (std::size_t lane = 0; lane < md5_streams * width; ++lane)
    longest = std::max(longest, each_size[lane] = static_cast<std::uint32_t>(names[lane].size()));
  Word sizes[md5_streams], state[md5_streams][4], block[md5_streams][16];
  std::memcpy(sizes, each_size, sizeof sizes);
  for (std::size_t i = 0; i < 4 * md5_streams; ++i)
    digests[i / 4][i % 4] = state[i / 4][i % 4] = Word{} + md5_start[i % 4];
  for (std::uint32_t number = 0; number <= md5_last_block(longest); ++number) {
    for (std::size_t i = 0; i < md5_streams; ++i) {
      md5_load(block[i], names + i * width, std::size_t{64} * number);
      const Word mark = (Word{} + 0x80) << ((sizes[i] & 3) << 3), marked_word = (sizes[i] >> 2) - 16 * number;
#pragma GCC unroll 16
      for (std::uint32_t word = 0; word < 16; ++word) block[i][word] |= marked_word == word ? mark : Word{};
      block[i][14] = (sizes[i] + 8) >> 6 == number ? sizes[i] << 3 : block[i][14];
    }
    md5_compress(state, block);
    for (std::size_t i = 0; i < 2 * md5_streams; ++i) {
      Word& digest = digests[i / 2][i % 2];
      digest = (sizes[i / 2] + 8) >> 6 == number ? state[i / 2][i % 2] : digest;
    }
  }
}

/// Names are grouped by their number of blocks, so that the lanes of a group end together. The few of over 8 KB
/// are hashed alone.
template <class Word>
PROFCORE_DETAIL_ALWAYS_INLINE void hash_names_in(std::span<const std::string_view> names,
                                                 std::uint64_t* hashes) noexcept {
  constexpr std::size_t width = sizeof(Word) / 4, lanes = md5_streams * width, batch = 2048, classes = 128;
  std::string_view group[lanes];
  for (std::size_t first = 0; first < names.size(); first += batch) {
    const std::span<const std::string_view> some = names.subspan(first, std::min(batch, names.size() - first));
    const auto class_of = [&](std::size_t i) { return std::min(md5_last_block(some[i].size()), classes); };
    std::size_t next[classes + 2] = {};
    std::uint16_t order[batch];
    for (std::size_t i = 0; i < some.size(); ++i) ++next[class_of(i) + 1];
    for (std::size_t i = 1; i <= classes; ++i) next[i] += next[i - 1];
    const std::size_t in_lanes = next[classes];
    for (std::size_t i = 0; i < some.size(); ++i) order[next[class_of(i)]++] = static_cast<std::uint16_t>(i);
    for (std::size_t i = in_lanes; i < some.size(); ++i) hashes[first + order[i]] = name_hash(some[order[i]]);
    // The group that is not full gets the shortest names.
    for (std::size_t end = in_lanes; end != 0;) {
      const std::size_t count = std::min(lanes, end);
      const std::uint16_t* const members = order + (end -= count);
      for (std::size_t lane = 0; lane < lanes; ++lane) group[lane] = some[members[std::min(lane, count - 1)]];
      Word digests[md5_streams][4];
      md5_group(digests, group);
      for (std::size_t lane = 0; lane < count; ++lane) {
        const Word(&digest)[4] = digests[lane / width];
        hashes[first + members[lane]] = std::uint64_t{digest[1][lane % width]} << 32 | digest[0][lane % width];
      }
    }
  }
}

#endif
#if PROFCORE_DETAIL_X86_SIMD

template <class = void>
PROFCORE_DETAIL_AVX2 void hash_names_avx2(std::span<const std::string_view> names, std::uint64_t* hashes) noexcept {
  hash_names_in<md5_x8>(names, hashes);
}

template <class = void>
PROFCORE_DETAIL_AVX512 void hash_names_avx512(std::span<const std::string_view> names,
                                              std::uint64_t* hashes) noexcept {
  hash_names_in<md5_x16>(names, hashes);
}

#endif

/// Sets `hashes[i]` to `name_hash(names[i])`. At the level `avx2` it uses AVX-512 where that is present.
template <class = void>
void hash_names(std::span<const std::string_view> names, std::uint64_t* hashes,
                [[maybe_unused]] simd_level level = best_simd_level()) noexcept {
  if (names.size() < 8) level = simd_level::scalar;
#if PROFCORE_DETAIL_X86_SIMD
  if (level == simd_level::avx2)
    return has_avx512() ? hash_names_avx512(names, hashes) : hash_names_avx2(names, hashes);
#endif
#if PROFCORE_DETAIL_X86_SIMD || PROFCORE_DETAIL_NEON
  if (level != simd_level::scalar) return hash_names_in<md5_x4>(names, hashes);
#endif
  for (std::size_t i = 0; i < names.size(); ++i) hashes[i] = name_hash(names[i]);
}

}  // namespace profcore::inline v1::detail
