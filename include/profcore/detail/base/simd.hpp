#pragma once

#include <cstdint>

// Kernels use the compiler's vector types, which need no <immintrin.h>. Each has its own name and
// target attribute, so what runs never depends on the flags of whichever object was linked first.
#if defined(__GNUC__) && defined(__x86_64__)
#define PROFCORE_DETAIL_X86_SIMD 1
#define PROFCORE_DETAIL_AVX2 [[gnu::target("avx2,bmi,bmi2,popcnt")]]
#else
#define PROFCORE_DETAIL_X86_SIMD 0
#endif

#if defined(__GNUC__) && defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define PROFCORE_DETAIL_NEON 1
#else
#define PROFCORE_DETAIL_NEON 0
#endif

namespace profcore::inline v1::detail {

/// `baseline` is SSE2 on x86-64 and NEON on AArch64. Each level includes those before it.
enum class simd_level : std::uint8_t { scalar, baseline, avx2 };

inline simd_level best_simd_level() noexcept {
#if PROFCORE_DETAIL_X86_SIMD
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? simd_level::avx2 : simd_level::baseline;
#else
  return PROFCORE_DETAIL_NEON ? simd_level::baseline : simd_level::scalar;
#endif
}

}  // namespace profcore::inline v1::detail
