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

/// Two numbers of 1 to 16 digits each.
struct hex_pair {
  const char *first, *second;
  std::uint32_t first_digits, second_digits;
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

  /// False unless both consist of hex digits.
  static bool convert(const hex_pair& text, std::uint64_t& first, std::uint64_t& second) noexcept {
    return parse_number<16>({text.first, text.first_digits}, first) &&
           parse_number<16>({text.second, text.second_digits}, second);
  }

  /// A bit for each of 48 bytes that is below `0` or not ASCII. The bits above are set.
  static std::uint64_t punctuation(const char* text) noexcept {
    std::uint64_t mask = max_u64 << 48;
    for (unsigned i = 0; i < 48; ++i) mask |= std::uint64_t{static_cast<signed char>(text[i]) < '0'} << i;
    return mask;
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
  static hex_run number(const char* text) noexcept {
    const bytes chars = load_bytes(text);
    const auto letters = reinterpret_cast<bytes>((chars | 0x20) - 'a' <= 5);
    const auto digits =
        static_cast<unsigned>(__builtin_ctz(~bit_mask(letters | reinterpret_cast<bytes>(chars - '0' <= 9))));
    const auto nibbles = reinterpret_cast<halves>((chars + (letters & 9)) & 15);
    return {leading_digits(narrow((nibbles << 4 | nibbles >> 8) & 0xff), digits), digits};
  }

  static bool convert(const hex_pair& text, std::uint64_t& first, std::uint64_t& second) noexcept {
    const hex_run a = number(text.first), b = number(text.second);
    first = a.value;
    second = b.value;
    return a.digits == text.first_digits && b.digits == text.second_digits;
  }

  static std::uint64_t punctuation(const char* text) noexcept {
    const auto at = [&](unsigned i) {
      return std::uint64_t{bit_mask(reinterpret_cast<bytes>(load_bytes(text + i) - '0' >= 0x80 - '0'))} << i;
    };
    return at(0) | at(16) | at(32) | max_u64 << 48;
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

class avx2_hex_kernel : baseline_hex_kernel {
 public:
  /// Both numbers at once, one in each half of a register.
  PROFCORE_DETAIL_AVX2 static bool convert(const hex_pair& text, std::uint64_t& first,
                                           std::uint64_t& second) noexcept {
    const auto both = reinterpret_cast<wide_bytes>(
        __builtin_shufflevector(reinterpret_cast<words>(load_bytes(text.first)),
                                reinterpret_cast<words>(load_bytes(text.second)), 0, 1, 2, 3));
    const wide_bytes letters = in_range<'a', 'f'>(both | repeated<0x20>());
    const std::uint32_t digits = mask(letters | in_range<'0', '9'>(both));
    const auto nibbles = reinterpret_cast<chars>((both + (letters & repeated<9>())) & repeated<15>());
    const shorts joined = __builtin_ia32_pmaddubsw256(nibbles, reinterpret_cast<chars>(shorts{} + 0x110));
    const auto packed = reinterpret_cast<wide_words>(__builtin_ia32_packuswb256(joined, joined));
    first = leading_digits(packed[0], text.first_digits);
    second = leading_digits(packed[2], text.second_digits);
    return (__builtin_ia32_bzhi_si(~digits, text.first_digits) |
            __builtin_ia32_bzhi_si(~digits >> 16, text.second_digits)) == 0;
  }

  PROFCORE_DETAIL_AVX2 static std::uint64_t punctuation(const char* text) noexcept {
    return mask(greater(repeated<'0'>(), load_wide(text))) |
           std::uint64_t{mask(greater(repeated<'0'>(), load_wide(text + 16)))} << 16 | max_u64 << 48;
  }

  PROFCORE_DETAIL_AVX2 static separator_masks separators(const char* text) noexcept {
    const wide_bytes low = load_wide(text), high = load_wide(text + 32);
    return {mask(reinterpret_cast<wide_bytes>(low <= ' ')) |
                std::uint64_t{mask(reinterpret_cast<wide_bytes>(high <= ' '))} << 32,
            mask(reinterpret_cast<wide_bytes>(low == '\n')) |
                std::uint64_t{mask(reinterpret_cast<wide_bytes>(high == '\n'))} << 32};
  }

 private:
  using wide_bytes [[gnu::vector_size(32)]] = std::uint8_t;
  using chars [[gnu::vector_size(32)]] = char;
  using shorts [[gnu::vector_size(32)]] = short;
  using wide_words [[gnu::vector_size(32)]] = std::uint64_t;

  /// GCC builds a constant that it knows anew in each iteration of a loop. The empty statement hides it.
  template <std::uint8_t Byte>
  PROFCORE_DETAIL_AVX2 static wide_bytes repeated() noexcept {
    static constexpr wide_bytes constant = wide_bytes{} + Byte;
    const wide_bytes* hidden = &constant;
    __asm__("" : "+r"(hidden));
    return *hidden;
  }
  PROFCORE_DETAIL_AVX2 static wide_bytes load_wide(const char* text) noexcept {
    wide_bytes loaded;
    std::memcpy(&loaded, text, sizeof loaded);
    return loaded;
  }
  PROFCORE_DETAIL_AVX2 static wide_bytes greater(wide_bytes a, wide_bytes b) noexcept {
    using signed_bytes [[gnu::vector_size(32)]] = std::int8_t;
    return reinterpret_cast<wide_bytes>(reinterpret_cast<signed_bytes>(a) > reinterpret_cast<signed_bytes>(b));
  }
  /// The range is moved to the top of the signed bytes, where one comparison finds it.
  template <std::uint8_t First, std::uint8_t Last>
  PROFCORE_DETAIL_AVX2 static wide_bytes in_range(wide_bytes text) noexcept {
    return greater(text + repeated<0x7f - Last>(), repeated<0x7f - Last + First - 1>());
  }
  PROFCORE_DETAIL_AVX2 static std::uint32_t mask(wide_bytes flags) noexcept {
    return static_cast<std::uint32_t>(__builtin_ia32_pmovmskb256(reinterpret_cast<chars>(flags)));
  }
};

#endif

}  // namespace profcore::inline v1::detail
