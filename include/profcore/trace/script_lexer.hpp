#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/core/hex.hpp"
#include "profcore/trace/records.hpp"

namespace profcore::inline v1::trace::detail {

/// The bytes that must be readable after a line's end.
inline constexpr std::size_t line_padding = 80;

constexpr bool ends_word(char c) noexcept { return static_cast<unsigned char>(c) <= ' '; }

constexpr std::string_view word_at(const char* start) noexcept {
  std::size_t size = 0;
  while (!ends_word(start[size])) ++size;
  return {start, size};
}

/// The loops that see nearly every byte of a perf script. Finding all of a line's words first lets the
/// processor convert several entries at a time, since none has to wait for the length of the one before.
template <class = void>
class script_lexer {
 public:
  using words = std::span<const char* const>;

  explicit script_lexer(simd_level level = best_simd_level()) : level_(level) {}

  /// Finds the words of the line that starts at `line`, and returns its newline.
  const char* split(const char* line) {
#if PROFCORE_DETAIL_X86_SIMD
    if (level_ == simd_level::avx2) return split_avx2(line);
#endif
    return level_ == simd_level::scalar ? split_with<scalar_hex_kernel>(line)
                                        : split_with<baseline_hex_kernel>(line);
  }

  words line_words() const noexcept { return {starts_.data(), count_}; }

  /// Converts words of the form `0xFROM/0xTO[/FLAGS]` up to the first of another form, and returns how many.
  std::size_t convert(words entries, branch<>* out) const noexcept {
#if PROFCORE_DETAIL_X86_SIMD
    if (level_ == simd_level::avx2) return convert_avx2(entries, out);
#endif
    return level_ == simd_level::scalar ? convert_with<scalar_hex_kernel>(entries, out)
                                        : convert_with<baseline_hex_kernel>(entries, out);
  }

 private:
  template <class Kernel>
  PROFCORE_DETAIL_ALWAYS_INLINE const char* split_with(const char* text) {
    constexpr std::uint64_t last_bit = std::uint64_t{1} << 63;
    const char** out = starts_.data();
    const char* const* full = out + starts_.size() - 32;
    for (std::uint64_t after_blank = 1;; text += 64) {
      const separator_masks masks = Kernel::separators(text);
      const std::uint64_t in_line = masks.newlines ^ (masks.newlines - 1);
      std::uint64_t starts = ~masks.blanks & (masks.blanks << 1 | after_blank) & in_line;
      after_blank = masks.blanks >> 63;
      // Three are stored whether they exist or not, which spares a branch that cannot be predicted.
      const auto take = [&] {
        return text + std::countr_zero(std::exchange(starts, starts & (starts - 1)) | last_bit);
      };
      const int count = std::popcount(starts);
      out[0] = take();
      out[1] = take();
      out[2] = take();
      for (int i = 3; i < count; ++i) out[i] = take();
      out += count;
      if (masks.newlines != 0 || out >= full) [[unlikely]] {
        count_ = static_cast<std::size_t>(out - starts_.data());
        if (masks.newlines != 0) return text + std::countr_zero(masks.newlines);
        grow();
        out = starts_.data() + count_;
        full = starts_.data() + starts_.size() - 32;
      }
    }
  }

  /// Measuring and converting are separate loops for the same reason. Meanwhile a branch holds its digit counts.
  template <class Kernel>
  PROFCORE_DETAIL_ALWAYS_INLINE static std::size_t convert_with(words entries, branch<>* out) noexcept {
    constexpr std::uint16_t zero_x = '0' | 'x' << 8, slash_m = '/' | 'M' << 8;
    constexpr std::uint32_t slash_zero_x = '/' | zero_x << 8;
    std::size_t measured = 0;
    for (; measured < entries.size(); ++measured) {
      const char* const word = entries[measured];
      const std::uint64_t marks = Kernel::punctuation(word);
      const auto middle = static_cast<std::uint32_t>(std::countr_zero(marks));
      const auto end = static_cast<std::uint32_t>(std::countr_zero(marks & (marks - 1)));
      const std::uint32_t from_digits = middle - 2, to_digits = end - middle - 3;
      if (((from_digits - 1) | (to_digits - 1)) >= 16 || load<std::uint16_t>(word) != zero_x ||
          (load<std::uint32_t>(word + middle) & 0xffffff) != slash_zero_x ||
          (word[end] != '/' && !ends_word(word[end]))) [[unlikely]] {
        break;
      }
      out[measured] = {from_digits, to_digits, load<std::uint16_t>(word + end) == slash_m};
    }
    for (std::size_t i = 0; i < measured; ++i) {
      const hex_pair text{entries[i] + 2, entries[i] + to_size(out[i].from) + 5,
                          static_cast<std::uint32_t>(out[i].from), static_cast<std::uint32_t>(out[i].to)};
      if (!Kernel::convert(text, out[i].from, out[i].to)) [[unlikely]]
        return i;
    }
    return measured;
  }

#if PROFCORE_DETAIL_X86_SIMD
  PROFCORE_DETAIL_AVX2 const char* split_avx2(const char* line) { return split_with<avx2_hex_kernel>(line); }
  PROFCORE_DETAIL_AVX2 static std::size_t convert_avx2(words entries, branch<>* out) noexcept {
    return convert_with<avx2_hex_kernel>(entries, out);
  }
#endif

  PROFCORE_DETAIL_COLD void grow() { starts_.resize(starts_.size() * 2); }

  simd_level level_;
  std::vector<const char*> starts_ = std::vector<const char*>(128);
  std::size_t count_ = 0;
};

}  // namespace profcore::inline v1::trace::detail
