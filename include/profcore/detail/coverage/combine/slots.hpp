#pragma once

// The ranges of one view with their counts, in the order in which they nest.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/compiled_code.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"

namespace profcore::inline v1::coverage::detail {

/// A range of text and its count.
struct slot {
  source_range range;
  std::uint64_t count = 0;
  region_kind kind = region_kind::code;
  bool is_unreachable = false;  // The compiler knew that nothing leads here.
  bool is_macro = false;
  std::uint32_t region = 0;  // One that it was made from.

  bool is_code() const noexcept { return kind <= region_kind::expansion; }
};

/// By start, then the longest first, then by kind.
struct slot_order {
  bool operator()(const slot& a, const slot& b) const noexcept {
    return a.range != b.range ? is_outer_first(a.range, b.range) : a.kind < b.kind;
  }
};

/// What slots with one range come to.
enum class same_range : std::uint8_t { sum, largest };

/// Sorts slots, and makes one of those with the same range. Only counts of the winning kind add up.
template <class = void>
void combine_slots(std::vector<slot>& slots, same_range rule) {
  if (!std::is_sorted(slots.begin(), slots.end(), slot_order()))
    std::sort(slots.begin(), slots.end(), slot_order());
  std::size_t size = 0;
  for (const slot& each : slots) {
    if (size == 0 || slots[size - 1].range != each.range) {
      slots[size++] = each;
      continue;
    }
    slot& kept = slots[size - 1];
    kept.is_macro = kept.is_macro || each.is_macro;
    if (kept.kind != each.kind && (rule == same_range::sum || !each.is_code())) continue;
    kept.count =
        rule == same_range::sum ? saturating_add(kept.count, each.count) : std::max(kept.count, each.count);
    kept.is_unreachable = kept.is_unreachable && each.is_unreachable;
  }
  slots.resize(size);
}

/// A macro's argument can give a view one range twice. LLVM then adds the counts.
constexpr same_range rule_within_view(combine_mode mode) noexcept {
  return mode == combine_mode::llvm ? same_range::sum : same_range::largest;
}

/// All regions of a system header's macro are empty, and lie at its name. The first has the count of its start,
/// unless that is a loop, whose condition then has it. The others include those of the code around a statement that
/// ends there.
inline bool is_later_part_of_macro(const mapped_region& region, const std::vector<slot>& before) noexcept {
  return region.range.begin == region.range.end && !before.empty() && before.back().range == region.range;
}

template <class = void>
PROFCORE_DETAIL_FLATTEN void make_slots(const counted_shape& code, const mapped_view& view, same_range rule,
                                        std::vector<slot>& slots) {
  slots.clear();
  for (std::uint32_t i = view.first_region; i < view.end_region; ++i) {
    const mapped_region& each = code.shape->regions[i];
    if (rule == same_range::largest && is_later_part_of_macro(each, slots)) {
      const std::uint64_t tests =
          each.is_branch() ? saturating_add(code.counts[each.count_at], code.counts[each.count_at + 1]) : 0;
      slots.back().count = std::max(slots.back().count, tests);
      continue;
    }
    if (!each.has_text()) continue;
    slots.push_back({each.range, code.counts[each.count_at], each.kind, each.is_folded && !code.shape->is_all_zero,
                     each.kind == region_kind::expansion, i});
  }
  combine_slots(slots, rule);
  if (rule == same_range::sum || view.site == no_index) return;
  // If a statement ends in a macro, clang lays the count of the code around that statement over all of the macro.
  const std::uint64_t use = code.counts[code.shape->regions[view.site].count_at];
  for (std::size_t i = 0; i < slots.size() && slots[i].range.begin == slots[0].range.begin; ++i)
    slots[i].count = std::min(slots[i].count, use);
}

/// Gives the use of a macro its whole text. Clang maps only the name, and starts what follows the macro right
/// there, so the lines of the arguments would have the count of other code. For a system header's macro it leaves
/// an empty range, which would have no line at all.
template <class = void>
void widen_macro_uses(std::span<slot> slots, const source_text<>& source) {
  position scanned;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const source_range range = slots[i].range;
    const bool is_empty = range.begin == range.end;
    if (!slots[i].is_code() || range.begin.column - 1 >= end_of_line - 2 || (!is_empty && !slots[i].is_macro))
      continue;
    const position name_end = end_of_word(source, range.begin);
    if (is_empty) slots[i].range.end = std::max(name_end, {range.begin.line, range.begin.column + 1});
    // Each character is looked at once, also where a parenthesis is never closed.
    if (name_end == range.begin || name_end < scanned) continue;
    const std::optional<position> end = end_of_arguments(source, name_end);
    scanned = end.value_or(position{largest_line, 0});
    if (!end || end->line == range.end.line) continue;
    slots[i].range.end = *end;
    for (std::size_t next = i + 1; next < slots.size() && slots[next].range.begin < *end; ++next) {
      if (slots[next].range.begin > range.begin && slots[next].range.end > *end) slots[next].range.begin = *end;
    }
  }
  stable_sort_by(slots, slot_order());
}

}  // namespace profcore::inline v1::coverage::detail
