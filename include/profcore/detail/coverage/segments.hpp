#pragma once

// From ranges that nest to a flat list of segments, and from that to lines.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/coverage/model.hpp"

namespace profcore::inline v1::coverage::detail {

/// The slots of one view with the counts of `code`. Where a macro has one range twice, LLVM adds the counts.
template <class = void>
void count_slots(const model<>& all, const counted_shape& code, const mapped_view& view, std::vector<slot>& slots) {
  slots.assign(all.layouts[view.layout].slots.begin(), all.layouts[view.layout].slots.end());
  for (slot& each : slots) each.count = 0;
  for (const mapped_region& region : code.shape->regions_of(view)) {
    if (region.slot == no_index) continue;
    std::uint64_t& count = slots[region.slot].count;
    count = all.is_united() ? std::max(count, code.counts[region.count_at])
                            : saturating_add(count, code.counts[region.count_at]);
  }
}

/// Sorts slots, and makes one of those with the same range. Only counts of the winning kind add up.
template <class = void>
void combine_slots(std::vector<slot>& slots) {
  std::sort(slots.begin(), slots.end(), slot_order());
  std::size_t size = 0;
  for (const slot each : slots) {
    if (size == 0 || slots[size - 1].range != each.range) {
      slots[size++] = each;
    } else if (slots[size - 1].kind == each.kind) {
      slots[size - 1].count = saturating_add(slots[size - 1].count, each.count);
    }
  }
  slots.resize(size);
}

/// Sweeps over slots that are in `slot_order` and distinct. Its segments are those of `llvm-cov`.
template <class = void>
class segment_sweep {
 public:
  void run(std::span<const slot> slots, std::vector<segment>& segments) {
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

/// The segments that bear on one line.
struct line_segments {
  std::uint32_t number = 0;
  const segment* inherited = nullptr;
  std::span<const segment> own;

  static bool counts(const segment& each) noexcept { return each.has_count && each.is_entry && !each.is_gap; }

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

/// Takes the counts from `hidden` lines, as if the preprocessor had skipped them.
template <class = void>
void hide_lines(std::vector<segment>& segments, const line_set& hidden) {
  if (segments.empty() || !hidden.meets({segments.front().start.line, segments.back().start.line})) return;
  std::vector<segment> kept;
  std::size_t next = 0;
  for (const line_range& lines : hidden.ranges) {
    while (next < segments.size() && segments[next].start.line < lines.first) kept.push_back(segments[next++]);
    if (!kept.empty() && kept.back().has_count) kept.push_back({{lines.first, 1}, 0, false, true, false});
    while (next < segments.size() && segments[next].start.line <= lines.last) ++next;
    if (next == 0 || next == segments.size() || !segments[next - 1].has_count) continue;
    kept.push_back({{lines.last, end_of_line}, segments[next - 1].count, true, false, segments[next - 1].is_gap});
  }
  kept.insert(kept.end(), segments.begin() + static_cast<std::ptrdiff_t>(next), segments.end());
  segments = std::move(kept);
}

template <class = void>
line_set all_lines_but(const line_set& lines) {
  line_set others;
  std::uint32_t next = 0;
  for (const line_range& each : lines.ranges) {
    if (each.first > next) others.ranges.push_back({next, each.first - 1});
    next = each.last + 1;
  }
  others.ranges.push_back({next, end_of_line - 1});
  return others;
}

/// Makes the segments of single views, with memory that it reuses.
template <class = void>
class view_sweep {
 public:
  explicit view_sweep(const model<>& all) noexcept : all_(all) {}

  /// Valid until the next call.
  const std::vector<segment>& segments_of(const counted_shape& code, std::uint32_t view) {
    const mapped_view& chosen = code.shape->views[view];
    count_slots(all_, code, chosen, slots_);
    sweep_.run(slots_, segments_);
    hide_lines(segments_, all_.files[chosen.file].excluded);
    return segments_;
  }

 private:
  const model<>& all_;
  segment_sweep<> sweep_;
  std::vector<slot> slots_;
  std::vector<segment> segments_;
};

}  // namespace profcore::inline v1::coverage::detail
