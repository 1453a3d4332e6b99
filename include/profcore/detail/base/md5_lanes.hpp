#pragma once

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

template <class Word>
PROFCORE_DETAIL_ALWAYS_INLINE void hash_names_in(std::span<const std::string_view> names,
                                                 std::uint64_t* hashes) noexcept {
  constexpr std::size_t width = sizeof(Word) / 4, lanes = 2 * width;
  md5_blocks messages[lanes];
  std::uint64_t* owed[lanes] = {};
  Word state[2][4] = {}, block[2][16];
  for (std::size_t started = 0, finished = 0; finished < names.size();) {
    const char* bytes[lanes];
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      if (messages[lane].done()) {
        Word(&digest)[4] = state[lane / width];
        if (owed[lane] != nullptr) {
          *std::exchange(owed[lane], nullptr) =
              std::uint64_t{digest[1][lane % width]} << 32 | digest[0][lane % width];
          ++finished;
        }
        if (started < names.size()) {
          owed[lane] = hashes + started;
          messages[lane].start(names[started++]);
          for (std::size_t i = 0; i < 4; ++i) digest[i][lane % width] = md5_start[i];
        }
      }
      bytes[lane] = messages[lane].next();
    }
    md5_transpose(block[0], bytes);
    md5_transpose(block[1], bytes + width);
    md5_compress(state, block);
  }
}

#endif
#if PROFCORE_DETAIL_X86_SIMD

template <class = void>
PROFCORE_DETAIL_AVX2 void hash_names_avx2(std::span<const std::string_view> names, std::uint64_t* hashes) noexcept {
  hash_names_in<md5_x8>(names, hashes);
}

#endif

/// Sets `hashes[i]` to `name_hash(names[i])`.
template <class = void>
void hash_names(std::span<const std::string_view> names, std::uint64_t* hashes,
                [[maybe_unused]] simd_level level = best_simd_level()) noexcept {
  if (names.size() < 8) level = simd_level::scalar;
#if PROFCORE_DETAIL_X86_SIMD
  if (level == simd_level::avx2) return hash_names_avx2(names, hashes);
#endif
#if PROFCORE_DETAIL_X86_SIMD || PROFCORE_DETAIL_NEON
  if (level != simd_level::scalar) return hash_names_in<md5_x4>(names, hashes);
#endif
  for (std::size_t i = 0; i < names.size(); ++i) hashes[i] = name_hash(names[i]);
}

}  // namespace profcore::inline v1::detail
