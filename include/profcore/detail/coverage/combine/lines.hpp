#pragma once

// The lines of a file when every instantiation counts.
//
// A line has the largest count of the code on it: that around its first token, and that which starts on it.
// Versions of one text add up. A text that starts inside another, such as a lambda, hides the outer one for as long
// as it lasts.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/coverage/combine/layouts.hpp"

namespace profcore::inline v1::coverage::detail {

/// The slots of one layout that bear on a line.
struct line_slots {
  std::uint32_t number = 0;
  const slot* around = nullptr;    // The innermost at its first token.
  std::span<const slot> starting;  // On it.
  bool has_start = false;          // Some of those are code.
  bool is_mapped = false;
  std::uint64_t start_count = 0;

  bool counts_around() const noexcept { return around != nullptr && around->kind != region_kind::skipped; }
  std::uint64_t count() const noexcept { return std::max(start_count, counts_around() ? around->count : 0); }
};

/// The walk is large, so callers that are not hot share one copy of it.
using line_visitor = function_ref<void(const line_slots&)>;

template <class = void>
class slot_walker {
 public:
  /// Calls `visit(line_slots)` for each line that a slot touches.
  template <class Visit>
  PROFCORE_DETAIL_FLATTEN void for_each_line(std::span<const slot> slots, const source_text<>& source,
                                             Visit visit) {
    open_.clear();
    closed_ = closed_in_ = nullptr;
    auto next = slots.begin();
    for (std::uint32_t number = 0; next != slots.end() || !open_.empty(); ++number) {
      if (open_.empty()) number = next->range.begin.line;
      // The region of an included file ends on the line after its last.
      if (source.content && number > source.lines.size()) return;
      const position first = {number, first_column(source.line(number))};
      close_until(first);
      line_slots here{number, open_.empty() ? nullptr : open_.back(), {}};
      // Skipped text can start behind a directive. Without the source, a comment is known by its range alone.
      if (next != slots.end() && next->kind == region_kind::skipped && next->range.begin.line == number &&
          (first.column == 0 || is_directive(source.line(number))))
        here.around = &*next;
      const auto begin = next;
      bool is_reachable = false;
      for (; next != slots.end() && next->range.begin.line == number; ++next) {
        close_until(next->range.begin);
        open_.push_back(&*next);
        if (next->range.begin <= first && first < next->range.end && !is_absent_else(*next, here, source))
          here.around = &*next;
        if (!next->is_code()) continue;
        here.has_start = true;
        here.start_count = std::max(here.start_count, next->count);
        is_reachable = is_reachable || !next->is_unreachable;
      }
      here.starting = {begin, next};
      // The `while` that ends a `do` is in no region of the loop.
      if (here.has_start && begin->is_code() && starts_with_word(source.line(number), "while") &&
          begin->range.begin > first)
        here.around = &*begin;
      is_reachable = is_reachable || (here.counts_around() && !here.around->is_unreachable && !follows_jump(here) &&
                                      !follows_label(here, source));
      here.is_mapped = number != 0 && (is_reachable ||
                                       ((here.has_start || here.counts_around()) && holds_statement(here, source)));
      if (here.around != nullptr || here.is_mapped) visit(here);
    }
  }

 private:
  void close_until(position limit) {
    while (!open_.empty() && open_.back()->range.end <= limit) {
      const slot* last = open_.back();
      open_.pop_back();
      if (!last->is_code()) continue;
      closed_ = last;
      closed_in_ = open_.empty() ? nullptr : open_.back();
    }
  }

  /// rustc puts the `else` that an `if` lacks on the brace that closes its block. That line is still the block's.
  static bool is_absent_else(const slot& region, const line_slots& here, const source_text<>& source) {
    const position start = region.range.begin;
    const std::string_view text = source.line(start.line);
    return here.around != nullptr && here.around->range.end == region.range.end && !region.is_unreachable &&
           start.column - 1 < text.size() && text[start.column - 1] == '}';
  }

  /// A label's region ends at a jump, but that of the code before the label runs on to the end of the block.
  bool follows_label(const line_slots& here, const source_text<>& source) const {
    return here.around == closed_in_ && starts_with_label(source, closed_->range);
  }

  /// The brace of `break; }` can lie in the region of its `case`. It is then known by the dead gap that follows it.
  static bool follows_jump(const line_slots& here) noexcept {
    return !here.starting.empty() && here.starting.front().kind == region_kind::gap &&
           here.starting.front().is_unreachable && here.around->range.end.line > here.number;
  }

  /// Dead code is missed, but not the braces and directives between it and the next label.
  static bool holds_statement(const line_slots& here, const source_text<>& source) {
    if (!source.content) return here.has_start || here.around->is_code();
    const std::string_view text = source.line(here.number);
    return !is_punctuation(text) && (here.has_start || !is_directive(text));
  }

  std::vector<const slot*> open_;
  const slot* closed_ = nullptr;     // The code that ended last.
  const slot* closed_in_ = nullptr;  // The slot around it.
};

template <class = void>
class united_lines {
 public:
  united_lines(const file_layouts<>& layouts, const source_text<>& source) {
    const std::vector<versions> texts = layouts.texts();
    std::uint32_t last_line = 0;
    for (const versions& text : texts) last_line = std::max(last_line, text.range.end.line);
    counts_.resize(last_line + 1);
    std::vector<line_counts> sums;
    slot_walker<> walker;
    for (const versions& text : texts) {
      const std::uint32_t first = text.range.begin.line;
      sums.assign(text.range.end.line - first + 1, {});
      for (const layout& each : text.layouts) {
        walker.for_each_line(each.slots, source, [&](const line_slots& here) {
          if (here.number - first < sums.size()) add(sums[here.number - first], here);
        });
      }
      for (std::size_t i = 0; i < sums.size(); ++i) lay_over(counts_[first + i], sums[i], text.range);
    }
  }

  PROFCORE_DETAIL_FLATTEN std::vector<line> lines() const {
    std::vector<line> found;
    found.reserve(counts_.size());
    for (std::uint32_t number = 1; number < counts_.size(); ++number) {
      const line_counts& each = counts_[number];
      if (each.is_mapped || each.has_start) found.emplace_back() = {number, std::max(each.whole, each.starts)};
    }
    return found;
  }

  /// Whether the layout with that range is of the innermost text at the line's first token.
  bool is_innermost(std::uint32_t number, const source_range& range) const noexcept {
    return number < counts_.size() &&
           (counts_[number].text.begin == range.begin || counts_[number].text.end == range.end);
  }

 private:
  struct line_counts {
    std::uint64_t whole = 0, starts = 0;
    source_range text;
    bool is_around = false, is_mapped = false, has_start = false;
  };

  static void add(line_counts& sum, const line_slots& here) noexcept {
    sum.is_around = sum.is_around || here.around != nullptr;
    if (!here.is_mapped) return;
    sum.is_mapped = true;
    sum.has_start = sum.has_start || here.has_start;
    sum.whole = saturating_add(sum.whole, here.count());
    sum.starts = saturating_add(sum.starts, here.start_count);
  }

  static void lay_over(line_counts& total, const line_counts& inner, const source_range& range) noexcept {
    total.starts = std::max(total.starts, inner.starts);
    total.has_start = total.has_start || inner.has_start;
    if (!inner.is_around) return;
    total.whole = inner.whole;
    total.is_mapped = inner.is_mapped;
    total.text = range;
  }

  std::vector<line_counts> counts_;
};

}  // namespace profcore::inline v1::coverage::detail
