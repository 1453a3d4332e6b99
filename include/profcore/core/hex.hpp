#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "profcore/core/bytes.hpp"
#include "profcore/core/simd.hpp"
#include "profcore/core/text.hpp"

// Kernels for text that is mostly hex numbers. They read whole vectors, so the caller pads the text.

namespace profcore::inline v1::detail {

/// The hex digits at the start of 16 bytes. `value` means nothing without digits.
struct hex_run {
  std::uint64_t value = 0;
  std::size_t digits = 0;
};

/// The numbers of `FIRST/0xSECOND`. `second` means nothing unless `/0x` follows the first, which the caller checks.
struct hex_pair {
  hex_run first, second;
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

  static hex_pair pair(const char* text) noexcept {
    const hex_run first = number(text);
    return {first, number(text + first.digits + 3)};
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
  static hex_run number(const char* text) noexcept {
    const bytes chars = load_bytes(text);
    const auto letters = reinterpret_cast<bytes>((chars | 0x20) - 'a' <= 5);
    const auto digits = reinterpret_cast<bytes>(chars - '0' <= 9);
    const auto nibbles = reinterpret_cast<halves>((chars + (letters & 9)) & 15);
    return to_run(narrow((nibbles << 4 | nibbles >> 8) & 0xff), bit_mask(letters | digits));
  }

  static hex_pair pair(const char* text) noexcept {
    const hex_run first = number(text);
    return {first, number(text + first.digits + 3)};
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

 protected:
  using bytes [[gnu::vector_size(16)]] = std::uint8_t;
  using halves [[gnu::vector_size(16)]] = std::uint16_t;
  using words [[gnu::vector_size(16)]] = std::uint64_t;

  static bytes load_bytes(const char* text) noexcept {
    bytes chars;
    std::memcpy(&chars, text, sizeof chars);
    return chars;
  }

  /// All 16 bytes were converted as if they were digits. The shift drops those that were not.
  static hex_run to_run(std::uint64_t packed, std::uint32_t digit_mask) noexcept {
    const auto digits = static_cast<unsigned>(__builtin_ctz(~digit_mask));
    return {swap_bytes(packed) >> ((0 - 4 * digits) & 63), digits};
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

class avx2_hex_kernel : baseline_hex_kernel {
 public:
  // Once GCC knows a constant, it builds it anew in each iteration of a loop. The empty statement hides them.
  PROFCORE_DETAIL_AVX2 avx2_hex_kernel() noexcept
      : slash_(chars{} + '/'),
        case_bit_(chars{} + 0x20),
        letter_shift_(chars{} + (0x7f - 'f')),
        below_letters_(chars{} + (0x7f - 6)),
        digit_shift_(chars{} + (0x7f - '9')),
        below_digits_(chars{} + (0x7f - 10)),
        nine_(chars{} + 9),
        fifteen_(chars{} + 15) {
    __asm__(""
            : "+x"(slash_), "+x"(case_bit_), "+x"(letter_shift_), "+x"(below_letters_), "+x"(digit_shift_),
              "+x"(below_digits_), "+x"(nine_), "+x"(fifteen_));
  }

  /// Converts both numbers at once, one in each half of a register.
  PROFCORE_DETAIL_AVX2 hex_pair pair(const char* text) const noexcept {
    const std::uint32_t slashes = mask(load_chars(text) == slash_);
    const auto head = reinterpret_cast<words>(load_bytes(text));
    const auto tail =
        reinterpret_cast<words>(load_bytes(text + static_cast<unsigned>(__builtin_ctz(slashes | 1 << 16)) + 3));
    const auto both = reinterpret_cast<chars>(__builtin_shufflevector(head, tail, 0, 1, 2, 3));
    // Each class is moved to the top of the signed range, where one comparison finds it.
    const chars letters = add(both | case_bit_, letter_shift_) > below_letters_;
    const std::uint32_t digit_mask = mask(letters | (add(both, digit_shift_) > below_digits_));
    const chars nibbles = add(both, letters & nine_) & fifteen_;
    const shorts joined = __builtin_ia32_pmaddubsw256(reinterpret_cast<builtin_chars>(nibbles),
                                                      reinterpret_cast<builtin_chars>(shorts{} + 0x110));
    const auto packed = reinterpret_cast<wide_words>(__builtin_ia32_packuswb256(joined, joined));
    return {to_run(packed[0], digit_mask & 0xffff), to_run(packed[2], digit_mask >> 16)};
  }

  PROFCORE_DETAIL_AVX2 static separator_masks separators(const char* text) noexcept {
    const chars low = load_chars(text), high = load_chars(text + 32);
    return {mask(reinterpret_cast<wide_bytes>(low) <= ' ') |
                std::uint64_t{mask(reinterpret_cast<wide_bytes>(high) <= ' ')} << 32,
            mask(low == '\n') | std::uint64_t{mask(high == '\n')} << 32};
  }

 private:
  using chars [[gnu::vector_size(32)]] = signed char;
  using builtin_chars [[gnu::vector_size(32)]] = char;
  using wide_bytes [[gnu::vector_size(32)]] = std::uint8_t;
  using shorts [[gnu::vector_size(32)]] = short;
  using wide_words [[gnu::vector_size(32)]] = std::uint64_t;

  PROFCORE_DETAIL_AVX2 static chars load_chars(const char* text) noexcept {
    chars loaded;
    std::memcpy(&loaded, text, sizeof loaded);
    return loaded;
  }
  PROFCORE_DETAIL_AVX2 static chars add(chars a, chars b) noexcept {
    return reinterpret_cast<chars>(reinterpret_cast<wide_bytes>(a) + reinterpret_cast<wide_bytes>(b));
  }
  PROFCORE_DETAIL_AVX2 static std::uint32_t mask(chars flags) noexcept {
    return static_cast<std::uint32_t>(__builtin_ia32_pmovmskb256(reinterpret_cast<builtin_chars>(flags)));
  }

  chars slash_, case_bit_, letter_shift_, below_letters_, digit_shift_, below_digits_, nine_, fifteen_;
};

#endif

}  // namespace profcore::inline v1::detail
