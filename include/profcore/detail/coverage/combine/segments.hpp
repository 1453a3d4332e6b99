#pragma once

// From ranges that nest to a flat list of segments, and from that to lines as LLVM counts them.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/coverage/combine/layouts.hpp"

namespace profcore::inline v1::coverage::detail {

/// Sweeps over slots that are in `slot_order` and distinct. Its segments are those of `llvm-cov`.
template <class = void>
class segment_sweep {
 public:
  PROFCORE_DETAIL_FLATTEN void run(std::span<const slot> slots, std::vector<segment>& segments) {
    out_ = &segments;
    segments.clear();
    for (const slot& each : slots) {
      const position start = each.range.begin;
      close_until(start);
      const bool is_last = &each == &slots.back(), is_entry = each.kind != region_kind::gap;
      if (start == each.range.end) {
        const slot& shown = opened_.empty() ? each : *opened_.back();
        if (!is_last && each.kind != region_kind::skipped) {
          emit(shown, start, is_entry);
          continue;
        }
        segments.push_back({start, 0, false, is_entry, false});
        if (!opened_.empty()) emit(shown, start, false);
        continue;
      }
      if (is_last || (&each + 1)->range.begin != start) emit(each, start, is_entry);
      opened_.push_back(&each);
      by_end_.push_back(&each);
      std::push_heap(by_end_.begin(), by_end_.end(), ends_later());
    }
    close_until({end_of_line, end_of_line});
  }

 private:
  struct ends_later {
    bool operator()(const slot* a, const slot* b) const noexcept {
      return a->range.end != b->range.end ? b->range.end < a->range.end : a < b;
    }
  };

  void emit(const slot& from, position start, bool is_entry) {
    const bool has_count = from.kind != region_kind::skipped;
    const segment next{start, has_count ? from.count : 0, has_count, is_entry, from.kind == region_kind::gap};
    const segment* const last = out_->empty() ? nullptr : &out_->back();
    if (is_entry || last == nullptr || last->is_entry || last->has_count != has_count || last->count != next.count)
      out_->push_back(next);
  }

  void close_until(position limit) {
    const auto closes_next = [&] { return !by_end_.empty() && by_end_.front()->range.end <= limit; };
    while (closes_next()) {
      const position end = by_end_.front()->range.end;
      while (!by_end_.empty() && by_end_.front()->range.end == end) {
        std::pop_heap(by_end_.begin(), by_end_.end(), ends_later());
        by_end_.pop_back();
      }
      while (!opened_.empty() && opened_.back()->range.end <= end) opened_.pop_back();
      if (end == limit) return;
      if (opened_.empty()) {
        out_->push_back({end, 0, false, false, false});
      } else {
        // The two differ only where ranges cross.
        emit(closes_next() ? *by_end_.front() : *opened_.back(), end, false);
      }
    }
  }

  std::vector<segment>* out_ = nullptr;
  std::vector<const slot*> opened_;  // The last is open. Some before it may have ended.
  std::vector<const slot*> by_end_;  // A heap of the open ones.
};

constexpr bool is_missed(const segment& each) noexcept { return each.has_count && each.count == 0; }

/// The segments that bear on one line.
struct line_segments {
  std::uint32_t number = 0;
  const segment* inherited = nullptr;
  std::span<const segment> own;

  static bool counts(const segment& each) noexcept { return each.has_count && each.is_entry && !each.is_gap; }

  bool starts_missed() const noexcept {
    return inherited != nullptr && is_missed(*inherited) && !inherited->is_gap;
  }

  bool is_mapped() const noexcept {
    for (const segment& each : own) {
      if (each.has_count && each.is_entry) return true;
    }
    return inherited != nullptr && inherited->has_count && (own.empty() || !own.front().is_entry);
  }

  std::uint64_t count() const noexcept {
    std::uint64_t largest = inherited != nullptr ? inherited->count : 0;
    for (const segment& each : own) largest = std::max(largest, counts(each) ? each.count : 0);
    return largest;
  }
};

/// Steps through segments by line.
class line_walker {
 public:
  explicit line_walker(std::span<const segment> segments) noexcept : all_(segments) {}

  bool is_done() const noexcept { return next_ == all_.size(); }

  /// `number` must grow from call to call.
  line_segments at(std::uint32_t number) noexcept {
    while (!is_done() && all_[next_].start.line < number) ++next_;
    if (is_done()) return {number, nullptr, {}};
    const std::size_t first = next_;
    while (!is_done() && all_[next_].start.line == number) ++next_;
    return {number, first == 0 ? nullptr : &all_[first - 1], all_.subspan(first, next_ - first)};
  }

  /// Calls `visit(line_segments)` for each line that has a count.
  template <class Visit>
  void for_each_mapped(Visit visit) {
    for (std::uint32_t number = 0; !is_done(); ++number) {
      if (next_ == 0 || !all_[next_ - 1].has_count) number = all_[next_].start.line;
      const line_segments here = at(number);
      if (here.is_mapped()) visit(here);
    }
  }

 private:
  std::span<const segment> all_;
  std::size_t next_ = 0;
};

/// Every range of any version. Its count is the sum of what each version has there: that of its own slot with the
/// range, or else of its innermost slot around it. It is skipped only if no version has a count there.
template <class = void>
std::vector<slot> united_slots(const versions& text) {
  std::vector<slot> slots;
  for (const layout& each : text.layouts) slots.insert(slots.end(), each.slots.begin(), each.slots.end());
  if (text.layouts.size() == 1) return slots;
  combine_slots(slots, same_range::sum);
  for (slot& each : slots) each.count = 0;
  std::vector<const slot*> open;
  for (const layout& one : text.layouts) {
    const std::span<const slot> own = one.slots;
    auto next = own.begin();
    open.clear();
    for (slot& each : slots) {
      while (!open.empty() && open.back()->range.end < each.range.end) open.pop_back();
      if (next != own.end() && next->range == each.range) open.push_back(&*next++);
      if (open.empty() || open.back()->kind == region_kind::skipped) continue;
      each.count = saturating_add(each.count, open.back()->count);
      if (each.kind == region_kind::skipped)
        each.kind = open.back()->kind == region_kind::gap ? region_kind::gap : region_kind::code;
    }
  }
  return slots;
}

template <class = void>
std::vector<segment> file_segments(const file_layouts<>& layouts, combine_mode mode) {
  std::vector<slot> slots;
  const auto append = [&](std::span<const slot> more) { slots.insert(slots.end(), more.begin(), more.end()); };
  if (mode == combine_mode::united) {
    for (const versions& text : layouts.texts()) append(united_slots(text));
  } else {
    for (const layout& each : layouts.all()) append(each.slots);
  }
  combine_slots(slots, same_range::sum);
  std::vector<segment> segments;
  segment_sweep<>().run(slots, segments);
  return segments;
}

template <class = void>
PROFCORE_DETAIL_FLATTEN void llvm_lines(std::span<const segment> segments, std::vector<line>& lines) {
  lines.clear();
  line_walker(segments).for_each_mapped([&](const line_segments& here) {
    if (here.number != 0) lines.push_back({here.number, here.count()});
  });
}

}  // namespace profcore::inline v1::coverage::detail
