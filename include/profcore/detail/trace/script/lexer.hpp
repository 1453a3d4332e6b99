#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/hex.hpp"
#include "profcore/detail/trace/read/sample_notes.hpp"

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
  /// `out` has room for one more than all.
  template <address_width IntPtrT>
  std::size_t convert(words entries, branch<IntPtrT>* out) const noexcept {
#if PROFCORE_DETAIL_X86_SIMD
    if (level_ == simd_level::avx2 && convert_all_avx2(entries, out)) return entries.size();
#endif
    return level_ == simd_level::scalar ? convert_with<scalar_hex_kernel>(entries, out)
                                        : convert_with<baseline_hex_kernel>(entries, out);
  }

 private:
  template <class Kernel>
  PROFCORE_DETAIL_ALWAYS_INLINE const char* split_with(const char* text) {
    const char** out = starts_.data();
    const char* const* full = out + starts_.size() - 32;
    for (std::uint64_t after_blank = 1;; text += 64) {
      const separator_masks masks = Kernel::separators(text);
      std::uint64_t starts = ~masks.blanks & (masks.blanks << 1 | after_blank);
      if (masks.newlines != 0) [[unlikely]]
        starts &= masks.newlines ^ (masks.newlines - 1);
      after_blank = masks.blanks >> 63;
      // Three are stored whether they exist or not, which spares a branch that cannot be predicted.
      const auto take = [&] {
        return text + static_cast<unsigned>(std::countr_zero(std::exchange(starts, starts & (starts - 1))));
      };
      const auto count = static_cast<unsigned>(std::popcount(starts));
      out[0] = take();
      out[1] = take();
      out[2] = take();
      for (unsigned i = 3; i < count; ++i) out[i] = take();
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

  static bool starts_first(const char* at) noexcept {
    return profcore::detail::load<std::uint16_t>(at) == ('0' | 'x' << 8);
  }
  static bool starts_second(const char* at) noexcept {
    return (profcore::detail::load<std::uint32_t>(at) & 0xffffff) == ('/' | '0' << 8 | 'x' << 16);
  }
  static bool ends_second(const char* at) noexcept {
    if (*at == '/') [[likely]]
      return true;
    return ends_word(*at);
  }
  static bool is_mispredicted(const char* flags) noexcept {
    return profcore::detail::load<std::uint16_t>(flags) == ('/' | 'M' << 8);
  }

  template <class Kernel, class IntPtrT>
  static std::size_t convert_with(words entries, branch<IntPtrT>* out) noexcept {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const hex_run from = Kernel::number(entries[i] + 2);
      const char* const middle = entries[i] + 2 + from.digits;
      const hex_run to = Kernel::number(middle + 3);
      const char* const end = middle + 3 + to.digits;
      if (!starts_first(entries[i]) || !starts_second(middle) || !ends_second(end) || from.digits == 0 ||
          to.digits == 0) [[unlikely]] {
        return i;
      }
      out[i] = {narrow<IntPtrT>(from.value), narrow<IntPtrT>(to.value), is_mispredicted(end)};
    }
    return entries.size();
  }

#if PROFCORE_DETAIL_X86_SIMD
  PROFCORE_DETAIL_AVX2 const char* split_avx2(const char* line) { return split_with<avx2_hex_kernel>(line); }

  /// Two entries at a time. False unless all are as perf prints them.
  template <class IntPtrT>
  PROFCORE_DETAIL_AVX2 static bool convert_all_avx2(words entries, branch<IntPtrT>* out) noexcept {
    static_assert(offsetof(branch<IntPtrT>, to) == sizeof(IntPtrT));
    avx2_hex_kernel kernel;
    for (std::size_t i = 0; i < entries.size(); i += 2) {
      const char *const a = entries[i], *const b = entries[i + 1 < entries.size() ? i + 1 : i];
      const auto from = kernel.read(a + 2, b + 2);
      const auto to = kernel.read(from.first_end + 3, from.second_end + 3);
      if (!starts_first(a) || !starts_first(b) || !starts_second(from.first_end) ||
          !starts_second(from.second_end) || !ends_second(to.first_end) || !ends_second(to.second_end))
          [[unlikely]] {
        return false;
      }
      kernel.store<IntPtrT>(from, to, &out[i], &out[i + 1]);
      out[i].mispredicted = is_mispredicted(to.first_end);
      out[i + 1].mispredicted = is_mispredicted(to.second_end);
    }
    return kernel.read_only_digits();
  }
#endif

  PROFCORE_DETAIL_COLD void grow() { starts_.resize(starts_.size() * 2); }

  simd_level level_;
  std::vector<const char*> starts_ = std::vector<const char*>(128);
  std::size_t count_ = 0;
};

}  // namespace profcore::inline v1::trace::detail
