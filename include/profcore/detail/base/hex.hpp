#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "profcore/core/bytes.hpp"
#include "profcore/detail/base/simd.hpp"
#include "profcore/detail/base/text.hpp"

// Kernels for text that is mostly hex numbers. They read whole vectors, so the caller pads the text.

namespace profcore::inline v1::detail {

/// The hex digits at the start of 16 bytes. `value` means nothing without digits.
struct hex_run {
  std::uint64_t value = 0;
  std::size_t digits = 0;
};

/// One bit for each of 64 bytes. Control characters, the newline among them, are blank.
struct separator_masks {
  std::uint64_t blanks = 0, newlines = 0;
};

struct scalar_hex_kernel {
  static hex_run number(const char* text) noexcept {
    hex_run run;
    for (; run.digits < 16 && digit_value(text[run.digits]) < 16; ++run.digits) {
      run.value = run.value << 4 | digit_value(text[run.digits]);
    }
    return run;
  }

  static separator_masks separators(const char* text) noexcept {
    separator_masks masks;
    for (unsigned i = 0; i < 64; ++i) {
      masks.blanks |= std::uint64_t{static_cast<unsigned char>(text[i]) <= ' '} << i;
      masks.newlines |= std::uint64_t{text[i] == '\n'} << i;
    }
    return masks;
  }
};

#if PROFCORE_DETAIL_X86_SIMD || PROFCORE_DETAIL_NEON

/// SSE2 or NEON.
class baseline_hex_kernel {
 public:
  /// All 16 bytes are converted as if they were digits. A shift then drops those that are not.
  PROFCORE_DETAIL_ALWAYS_INLINE static hex_run number(const char* text) noexcept {
    const bytes chars = load_bytes(text);
    const auto letters = reinterpret_cast<bytes>((chars | 0x20) - 'a' <= 5);
    const auto digits =
        static_cast<unsigned>(__builtin_ctz(~bit_mask(letters | reinterpret_cast<bytes>(chars - '0' <= 9))));
    const auto nibbles = reinterpret_cast<halves>((chars + (letters & 9)) & 15);
    return {leading_digits(narrow((nibbles << 4 | nibbles >> 8) & 0xff), digits), digits};
  }

  static separator_masks separators(const char* text) noexcept {
    separator_masks masks;
#pragma GCC unroll 4
    for (unsigned i = 0; i < 64; i += 16) {
      const bytes chars = load_bytes(text + i);
      masks.blanks |= std::uint64_t{bit_mask(reinterpret_cast<bytes>(chars <= ' '))} << i;
      masks.newlines |= std::uint64_t{bit_mask(reinterpret_cast<bytes>(chars == '\n'))} << i;
    }
    return masks;
  }

 private:
  using bytes [[gnu::vector_size(16)]] = std::uint8_t;
  using halves [[gnu::vector_size(16)]] = std::uint16_t;
  using words [[gnu::vector_size(16)]] = std::uint64_t;

  static bytes load_bytes(const char* text) noexcept {
    bytes chars;
    std::memcpy(&chars, text, sizeof chars);
    return chars;
  }

  static std::uint64_t leading_digits(std::uint64_t packed, std::uint32_t digits) noexcept {
    return swap_bytes(packed) >> ((0 - 4 * digits) & 63);
  }

#if PROFCORE_DETAIL_X86_SIMD
  static std::uint32_t bit_mask(bytes flags) noexcept {
    using plain_chars [[gnu::vector_size(16)]] = char;
    return static_cast<std::uint32_t>(__builtin_ia32_pmovmskb128(reinterpret_cast<plain_chars>(flags)));
  }
  static std::uint64_t narrow(halves values) noexcept {
    using shorts [[gnu::vector_size(16)]] = short;
    const auto both = reinterpret_cast<shorts>(values);
    return reinterpret_cast<words>(__builtin_ia32_packuswb128(both, both))[0];
  }
#else
  static std::uint32_t bit_mask(bytes flags) noexcept {
    const words bits = reinterpret_cast<words>(flags) & 0x8040201008040201;
    constexpr std::uint64_t sum_bytes = 0x0101010101010101;
    return static_cast<std::uint32_t>(bits[0] * sum_bytes >> 56 | bits[1] * sum_bytes >> 56 << 8);
  }
  static std::uint64_t narrow(halves values) noexcept {
    using eight_bytes [[gnu::vector_size(8)]] = std::uint8_t;
    return std::bit_cast<std::uint64_t>(__builtin_convertvector(values, eight_bytes));
  }
#endif
};

#else
using baseline_hex_kernel = scalar_hex_kernel;
#endif

#if PROFCORE_DETAIL_X86_SIMD

/// Reads two numbers at a time, one in each half of a register. It takes lower case only, and checks nothing as it
/// goes: the caller asks `read_only_digits` after a batch.
class avx2_hex_kernel {
  using bytes [[gnu::vector_size(32)]] = std::uint8_t;
  using chars [[gnu::vector_size(32)]] = char;
  using shorts [[gnu::vector_size(32)]] = short;
  using words [[gnu::vector_size(32)]] = std::uint64_t;
  using half [[gnu::vector_size(16)]] = std::uint64_t;

 public:
  struct two_numbers {
    shorts byte_values;
    const char *first_end, *second_end;
  };

  /// Each ends at a character below `0`, or after 16.
  PROFCORE_DETAIL_AVX2 two_numbers read(const char* first, const char* second) noexcept {
    const bytes text = load_halves(first, second) - zero_digit_;
    const std::uint32_t ends = mask(text);
    const std::uint64_t first_size = __builtin_ia32_tzcnt_u32(ends | 0x10000),
                        second_size = __builtin_ia32_tzcnt_u32(ends >> 16 | 0x10000);
    const bytes digits = shuffle(text, load_halves(reversals.of[first_size], reversals.of[second_size]));
    const bytes as_letters = digits - letter_gap_, values = as_letters < digits ? as_letters : digits;
    misfits_ |= shuffle(spellings_, values) ^ digits;
    return {__builtin_ia32_pmaddubsw256(reinterpret_cast<chars>(values), reinterpret_cast<chars>(place_values_)),
            first + first_size, second + second_size};
  }

  /// Writes the first number of `a` and of `b` to `firsts`, as two `Word`s, and their second numbers to `seconds`.
  /// One that is too large becomes all ones.
  template <address_width Word>
  PROFCORE_DETAIL_AVX2 static void store(const two_numbers& a, const two_numbers& b, void* firsts,
                                         void* seconds) noexcept {
    auto all = reinterpret_cast<words>(__builtin_ia32_packuswb256(a.byte_values, b.byte_values));
    if constexpr (sizeof(Word) == 4) {
      all |= reinterpret_cast<words>(all >> 32 != 0);
      constexpr words low_halves = {0x0b0a090803020100, 0, 0x0b0a090803020100, 0};
      all = reinterpret_cast<words>(shuffle(reinterpret_cast<bytes>(all), reinterpret_cast<bytes>(low_halves)));
    }
    std::memcpy(firsts, &all, 2 * sizeof(Word));
    std::memcpy(seconds, reinterpret_cast<const char*>(&all) + 16, 2 * sizeof(Word));
  }

  PROFCORE_DETAIL_AVX2 bool read_only_digits() const noexcept {
    return ~mask(reinterpret_cast<bytes>(misfits_ == 0)) == 0;
  }

  PROFCORE_DETAIL_AVX2 static separator_masks separators(const char* text) noexcept {
    const bytes low = load_wide(text), high = load_wide(text + 32);
    const auto low_newlines = reinterpret_cast<bytes>(low == '\n'),
               high_newlines = reinterpret_cast<bytes>(high == '\n');
    separator_masks masks{mask(reinterpret_cast<bytes>(low <= ' ')) |
                          std::uint64_t{mask(reinterpret_cast<bytes>(high <= ' '))} << 32};
    if (mask(low_newlines | high_newlines) != 0) [[unlikely]]
      masks.newlines = mask(low_newlines) | std::uint64_t{mask(high_newlines)} << 32;
    return masks;
  }

  PROFCORE_DETAIL_AVX2 avx2_hex_kernel() noexcept = default;

 private:
  /// For each count of digits, the shuffle that puts the last first and zeros after them. A number without digits
  /// keeps its end mark, and so is a misfit.
  struct reversal_table {
    alignas(16) signed char of[17][16] = {};

    constexpr reversal_table() noexcept {
      for (int size = 1; size <= 16; ++size) {
        for (int i = 0; i < 16; ++i) of[size][i] = static_cast<signed char>(size - 1 - i);
      }
    }
  };
  static const reversal_table reversals;

  /// GCC builds a constant that it knows anew in each iteration of a loop. The empty statement hides it.
  PROFCORE_DETAIL_AVX2 static bytes in_register(bytes constant) noexcept {
    __asm__("" : "+x"(constant));
    return constant;
  }
  PROFCORE_DETAIL_AVX2 static bytes load_wide(const char* text) noexcept {
    bytes loaded;
    std::memcpy(&loaded, text, sizeof loaded);
    return loaded;
  }
  PROFCORE_DETAIL_AVX2 static bytes load_halves(const void* first, const void* second) noexcept {
    half low, high;
    std::memcpy(&low, first, sizeof low);
    std::memcpy(&high, second, sizeof high);
#if defined(__clang__)
    return reinterpret_cast<bytes>(__builtin_shufflevector(low, high, 0, 1, 2, 3));
#else
    // For the line above, GCC picks a permutation, where an insertion can load its half by itself.
    using longs [[gnu::vector_size(32)]] = long long;
    using two_longs [[gnu::vector_size(16)]] = long long;
    using four_ints [[gnu::vector_size(16)]] = int;
    const auto widened = reinterpret_cast<longs>(__builtin_ia32_si256_si(reinterpret_cast<four_ints>(low)));
    return reinterpret_cast<bytes>(__builtin_ia32_insert128i256(widened, reinterpret_cast<two_longs>(high), 1));
#endif
  }
  PROFCORE_DETAIL_AVX2 static bytes shuffle(bytes from, bytes places) noexcept {
    return reinterpret_cast<bytes>(
        __builtin_ia32_pshufb256(reinterpret_cast<chars>(from), reinterpret_cast<chars>(places)));
  }
  PROFCORE_DETAIL_AVX2 static std::uint32_t mask(bytes flags) noexcept {
    return static_cast<std::uint32_t>(__builtin_ia32_pmovmskb256(reinterpret_cast<chars>(flags)));
  }

  bytes zero_digit_ = in_register(bytes{} + '0'), letter_gap_ = in_register(bytes{} + ('a' - '0' - 10));
  bytes spellings_ = in_register(load_halves("0123456789abcdef", "0123456789abcdef") - '0');
  bytes place_values_ = in_register(reinterpret_cast<bytes>(shorts{} + 0x1001));
  bytes misfits_ = {};
};

inline constexpr avx2_hex_kernel::reversal_table avx2_hex_kernel::reversals;

#endif

}  // namespace profcore::inline v1::detail
