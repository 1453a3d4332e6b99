#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "profcore/core/bytes.hpp"
#include "profcore/core/config.hpp"
#include "profcore/detail/base/simd.hpp"

// The three passes that a merge makes over a raw profile. Each vector kernel does whole vectors, and
// leaves the tail to its scalar twin.
namespace profcore::inline v1::detail {

/// Adds native-order words to `sums`, wrapping. Returns the OR of the words, which bounds each of them.
inline std::uint64_t add_words_scalar(std::uint64_t* sums, const std::byte* words, std::size_t count) noexcept {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto word = load<std::uint64_t>(words + 8 * i, std::endian::native);
    sums[i] += word;
    bits |= word;
  }
  return bits;
}

/// Adds 1 to `sums` for each byte that is zero.
inline void count_zeros_scalar(std::uint64_t* sums, const std::byte* bytes, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; ++i) sums[i] += bytes[i] == std::byte{0} ? 1 : 0;
}

/// Whether `a` and `b` agree in the bits of `mask`, which repeats. Its size is a multiple of 32.
inline bool equal_under_mask_scalar(byte_span a, const std::byte* b, byte_span mask) noexcept {
  std::byte difference{};
  for (std::size_t i = 0, j = 0; i < a.size(); ++i, j = j + 1 == mask.size() ? 0 : j + 1) {
    difference |= (a[i] ^ b[i]) & mask[j];
  }
  return difference == std::byte{};
}

#if PROFCORE_DETAIL_X86_SIMD || PROFCORE_DETAIL_NEON

using words_x2 [[gnu::vector_size(16)]] = std::uint64_t;
using words_x4 [[gnu::vector_size(32)]] = std::uint64_t;

template <class Words>
PROFCORE_DETAIL_ALWAYS_INLINE std::uint64_t add_words_in(std::uint64_t* sums, const std::byte* words,
                                                         std::size_t count) noexcept {
  constexpr std::size_t lanes = sizeof(Words) / 8;
  Words bits = {}, sum, word;
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    std::memcpy(&sum, sums + i, sizeof sum);
    std::memcpy(&word, words + 8 * i, sizeof word);
    sum += word;
    bits |= word;
    std::memcpy(sums + i, &sum, sizeof sum);
  }
  std::uint64_t all = add_words_scalar(sums + i, words + 8 * i, count - i);
  for (std::size_t lane = 0; lane < lanes; ++lane) all |= bits[lane];
  return all;
}

template <class Words>
PROFCORE_DETAIL_ALWAYS_INLINE void count_zeros_in(std::uint64_t* sums, const std::byte* bytes,
                                                  std::size_t count) noexcept {
  constexpr std::size_t lanes = sizeof(Words) / 8;
  Words shifts = {}, sum;
  for (std::size_t lane = 0; lane < lanes; ++lane) shifts[lane] = 8 * lane;
  std::size_t i = 0;
  for (; i + 8 <= count; i += 8) {
    constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    const auto word = load<std::uint64_t>(bytes + i);
    const std::uint64_t zeros = ~(((word & low_bits) + low_bits) | word | low_bits) >> 7;
    for (std::size_t part = 0; part < 8; part += lanes) {
      std::memcpy(&sum, sums + i + part, sizeof sum);
      sum += ((Words{} + (zeros >> (8 * part))) >> shifts) & 1;
      std::memcpy(sums + i + part, &sum, sizeof sum);
    }
  }
  count_zeros_scalar(sums + i, bytes + i, count - i);
}

template <class Words>
PROFCORE_DETAIL_ALWAYS_INLINE bool equal_under_mask_in(byte_span a, const std::byte* b, byte_span mask) noexcept {
  const std::size_t whole = a.size() - a.size() % mask.size();
  Words difference = {}, left, right, wanted;
  if (mask.size() == 64) {
    // The size of today's records. The mask is applied once, to the differences of each column.
    Words columns[64 / sizeof(Words)] = {};
    for (std::size_t start = 0; start < whole; start += 64) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < 64; i += sizeof(Words)) {
        std::memcpy(&left, a.data() + start + i, sizeof left);
        std::memcpy(&right, b + start + i, sizeof right);
        columns[i / sizeof(Words)] |= left ^ right;
      }
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 64; i += sizeof(Words)) {
      std::memcpy(&wanted, mask.data() + i, sizeof wanted);
      difference |= columns[i / sizeof(Words)] & wanted;
    }
  } else {
    for (std::size_t start = 0; start < whole; start += mask.size()) {
      for (std::size_t i = 0; i < mask.size(); i += sizeof(Words)) {
        std::memcpy(&left, a.data() + start + i, sizeof left);
        std::memcpy(&right, b + start + i, sizeof right);
        std::memcpy(&wanted, mask.data() + i, sizeof wanted);
        difference |= (left ^ right) & wanted;
      }
    }
  }
  for (std::size_t lane = 0; lane < sizeof(Words) / 8; ++lane) {
    if (difference[lane] != 0) return false;
  }
  return equal_under_mask_scalar(a.subspan(whole), b + whole, mask);
}

#endif
#if PROFCORE_DETAIL_X86_SIMD

PROFCORE_DETAIL_AVX2 inline std::uint64_t add_words_avx2(std::uint64_t* sums, const std::byte* words,
                                                         std::size_t count) noexcept {
  return add_words_in<words_x4>(sums, words, count);
}
PROFCORE_DETAIL_AVX2 inline void count_zeros_avx2(std::uint64_t* sums, const std::byte* bytes,
                                                  std::size_t count) noexcept {
  count_zeros_in<words_x4>(sums, bytes, count);
}
PROFCORE_DETAIL_AVX2 inline bool equal_under_mask_avx2(byte_span a, const std::byte* b, byte_span mask) noexcept {
  return equal_under_mask_in<words_x4>(a, b, mask);
}

#endif

struct counter_kernels {
  decltype(&add_words_scalar) add_words = add_words_scalar;
  decltype(&count_zeros_scalar) count_zeros = count_zeros_scalar;
  decltype(&equal_under_mask_scalar) equal_under_mask = equal_under_mask_scalar;

  explicit counter_kernels([[maybe_unused]] simd_level level = best_simd_level()) noexcept {
#if PROFCORE_DETAIL_X86_SIMD || PROFCORE_DETAIL_NEON
    if (level == simd_level::scalar) return;
    add_words = add_words_in<words_x2>;
    if (PROFCORE_DETAIL_NEON) count_zeros = count_zeros_in<words_x2>;  // SSE2 cannot shift its lanes apart.
    equal_under_mask = equal_under_mask_in<words_x2>;
#endif
#if PROFCORE_DETAIL_X86_SIMD
    if (level != simd_level::avx2) return;
    add_words = add_words_avx2;
    count_zeros = count_zeros_avx2;
    equal_under_mask = equal_under_mask_avx2;
#endif
  }
};

}  // namespace profcore::inline v1::detail
