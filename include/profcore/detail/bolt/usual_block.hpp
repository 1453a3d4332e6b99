// The fast path of the YAML parser. Nearly all of a profile is blocks in the one layout that llvm-bolt writes, in
// which the text between two numbers is known. Whatever else is found is left to the careful path.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "profcore/detail/bolt/model.hpp"

namespace profcore::inline v1::bolt::detail {

/// Empty lists that have their memory, from blocks that were summed. Allocating took a fifth of a merge's time.
template <class T>
class spare_lists {
 public:
  void keep(std::vector<T>& list) {
    constexpr std::size_t longest = 16;  // Or else, in time, all would be as long as the longest.
    if (list.capacity() == 0 || list.capacity() > longest) return;
    list.clear();
    lists_.push_back(std::move(list));
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void give_to(std::vector<T>& list) noexcept {
    if (lists_.empty()) return;
    list.swap(lists_.back());
    lists_.pop_back();
    if (lists_.size() >= 4) prefetch(lists_[lists_.size() - 4].data());
  }

  void clear() noexcept { lists_.clear(); }

 private:
  std::vector<std::vector<T>> lists_;
};

struct block_spares {
  spare_lists<call> calls;
  spare_lists<successor> edges;

  /// Those that the last input left unused are let go, so that they don't pile up.
  void refill_from(std::vector<function>& summed) {
    calls.clear();
    edges.clear();
    for (function& each : summed) {
      for (block& used : each.blocks) {
        calls.keep(used.calls);
        edges.keep(used.successors);
      }
    }
  }
};

template <class = void>
class usual_block_scanner {
 public:
  /// Where the text must begin in its line, which is after the dash.
  static constexpr std::ptrdiff_t column = 7;

  /// `text` ends in a newline.
  explicit usual_block_scanner(std::string_view text) noexcept
      : next_(text.data()), end_(text.data() + text.size()) {}

  /// The newline that ends the block, and how many came before it.
  const char* position() const noexcept { return next_; }
  std::uint64_t line_breaks() const noexcept { return line_breaks_; }

  /// False if the block is unusual. `out` may then hold a part of it.
  PROFCORE_DETAIL_ALWAYS_INLINE bool take_block(block& out, block_spares& spares) {
    if (!take(" bid:             ") || !take_decimal(out.id)) return false;
    if (!take_line("\n        insns:           ") || !take_decimal(out.instructions)) return false;
    if (take_line("\n        hash:            0x") && !take_hex(out.hash)) return false;
    if (take_line("\n        exec:            ") && !take_decimal(out.executions)) return false;
    if (take_line("\n        events:          ") && !take_decimal(out.events)) return false;
    if (take_line("\n        calls:           [ { off: 0x")) {
      spares.calls.give_to(out.calls);
      do {
        if (!take_call(out.calls.emplace_back())) return false;
      } while (take(" }, { off: 0x"));
      if (!take(" } ]")) return false;
    }
    if (take_line("\n        succ:            [ { bid: ")) {
      spares.edges.give_to(out.successors);
      do {
        successor& edge = out.successors.emplace_back();
        if (!take_decimal(edge.block) || !take_counts(edge)) return false;
      } while (take(" }, { bid: "));
      if (!take(" } ]")) return false;
    }
    return is_at("\n      - ") || is_at("\n  - ");
  }

 private:
  template <std::size_t Size>
  PROFCORE_DETAIL_ALWAYS_INLINE bool is_at(const char (&literal)[Size]) const noexcept {
    if (end_ - next_ < static_cast<std::ptrdiff_t>(Size)) return false;
    // GCC would call `memcmp` for most of them.
    using word = std::conditional_t<(Size > 8), std::uint64_t, std::uint32_t>;
    word differences = 0;
#pragma GCC unroll 8
    for (std::size_t at = 0; at < Size - 1; at += sizeof(word)) {
      const std::size_t start = std::min(at, Size - 1 - sizeof(word));
      differences |= profcore::detail::load<word>(next_ + start) ^ profcore::detail::load<word>(literal + start);
    }
    return differences == 0;
  }

  template <std::size_t Size>
  PROFCORE_DETAIL_ALWAYS_INLINE bool take(const char (&literal)[Size]) noexcept {
    return is_at(literal) && (next_ += Size - 1, true);
  }

  template <std::size_t Size>
  PROFCORE_DETAIL_ALWAYS_INLINE bool take_line(const char (&literal)[Size]) noexcept {
    return take(literal) && (++line_breaks_, true);
  }

  PROFCORE_DETAIL_ALWAYS_INLINE bool take_call(call& out) noexcept {
    return take_hex(out.offset) && take(", fid: ") && take_decimal(out.callee) &&
           (!take(", disc: ") || take_decimal(out.entry)) && take_counts(out);
  }

  template <class Counted>
  PROFCORE_DETAIL_ALWAYS_INLINE bool take_counts(Counted& out) noexcept {
    return take(", cnt: ") && take_decimal(out.count) && (!take(", mis: ") || take_decimal(out.mispredicted));
  }

  /// A leading 0 would make it octal.
  template <class T>
  PROFCORE_DETAIL_ALWAYS_INLINE bool take_decimal(T& out) noexcept {
    constexpr std::ptrdiff_t cannot_overflow = 19;
    const char* const first = next_;
    std::uint64_t number = 0;
    for (; is_digit(*next_); ++next_) number = number * 10 + static_cast<unsigned>(*next_ - '0');
    out = static_cast<T>(number);
    return out == number && next_ != first && next_ - first <= (*first == '0' ? 1 : cannot_overflow);
  }

  template <class T>
  PROFCORE_DETAIL_ALWAYS_INLINE bool take_hex(T& out) noexcept {
    constexpr std::ptrdiff_t cannot_overflow = 16;
    const char* const first = next_;
    std::uint64_t number = 0;
    for (unsigned digit = 0; (digit = digit_value(*next_)) < 16; ++next_) number = number << 4 | digit;
    out = static_cast<T>(number);
    return out == number && next_ != first && next_ - first <= cannot_overflow;
  }

  const char* next_;
  const char* end_;
  std::uint64_t line_breaks_ = 0;
};

}  // namespace profcore::inline v1::bolt::detail
