#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/combine/slots.hpp"

namespace profcore::inline v1::coverage::detail {

/// The slots that some views of a file have in common, with the sum of their counts. All uses of a macro mostly
/// come to one layout.
struct layout {
  std::span<slot> slots;
  source_range range;  // Around all that are not skipped.
};

/// The layouts that start at one place. They are versions of the same text, and add up.
struct versions {
  std::span<const layout> layouts;
  source_range range;
};

inline source_range range_around(std::span<const slot> slots) noexcept {
  source_range range;
  bool has_code = false;
  for (const slot& each : slots) {
    if (each.kind == region_kind::skipped) continue;
    if (!std::exchange(has_code, true)) range = each.range;
    range.end = std::max(range.end, each.range.end);
  }
  return range;
}

/// Calls `visit(body, view)` for each view that counts in the file's own text.
template <class Visit>
void for_each_view_here(const compiled_code& code, combine_mode mode, Visit visit) {
  for (const body& each : code.bodies) {
    // A placeholder spans comments and skipped code too, so it would add lines that can never run.
    if (each.is_shadowed && mode == combine_mode::united) continue;
    for (const mapped_view& view : each.shape->views) {
      if (view.file == code.file && !view.is_excluded) visit(each, view);
    }
  }
}

/// The layouts of one file, by start.
template <class = void>
class file_layouts {
 public:
  file_layouts(const compiled_code& code, combine_mode mode) {
    std::vector<slot> slots;
    for_each_view_here(code, mode, [&](const body& each, const mapped_view& view) {
      make_slots(each, view, rule_within_view(mode), slots);
      if (!slots.empty()) add(slots);
    });
    sort_by_start();
    if (mode == combine_mode::united && align_starts()) sort_by_start();
  }

  std::span<const layout> all() const noexcept { return layouts_; }

  void widen(const source_text<>& source) {
    for (layout& each : layouts_) {
      widen_macro_uses(each.slots, source);
      each.range.end = range_around(each.slots).end;
    }
  }

  std::vector<versions> texts() const {
    std::vector<versions> found;
    for (const layout& each : layouts_) {
      if (found.empty() || found.back().range.begin != each.range.begin) found.push_back({{&each, 0}, each.range});
      found.back().layouts = {found.back().layouts.data(), found.back().layouts.size() + 1};
      found.back().range.end = std::max(found.back().range.end, each.range.end);
    }
    return found;
  }

 private:
  void sort_by_start() {
    stable_sort_by(layouts_, [](const layout& a, const layout& b) { return a.range.begin < b.range.begin; });
  }

  /// Some instantiations of a constructor start at its initializers, and others at its body. They end alike.
  bool align_starts() {
    bool has_moved = false;
    std::vector<source_range> open;
    for (layout& each : layouts_) {
      while (!open.empty() && open.back().end < each.range.end) open.pop_back();
      if (open.empty() || open.back().end != each.range.end) open.push_back(each.range);
      has_moved = std::exchange(each.range.begin, open.back().begin) != open.back().begin || has_moved;
    }
    return has_moved;
  }

  void add(const std::vector<slot>& slots) {
    std::uint64_t hash = index_.seed();
    for (const slot& each : slots) hash = hash_range(hash + static_cast<std::uint8_t>(each.kind), each.range);
    const std::uint32_t known = index_.find(hash, [&](std::uint32_t index) {
      return std::equal(slots.begin(), slots.end(), layouts_[index].slots.begin(), layouts_[index].slots.end(),
                        [](const slot& a, const slot& b) { return a.range == b.range && a.kind == b.kind; });
    });
    if (known == no_index) {
      index_.insert(hash, static_cast<std::uint32_t>(layouts_.size()));
      return layouts_.push_back({arrays_.copy(slots), range_around(slots)});
    }
    for (std::size_t i = 0; i < slots.size(); ++i) {
      slot& sum = layouts_[known].slots[i];
      sum.count = saturating_add(sum.count, slots[i].count);
      sum.is_unreachable = sum.is_unreachable && slots[i].is_unreachable;
      sum.is_macro = sum.is_macro || slots[i].is_macro;
    }
  }

  std::vector<layout> layouts_;
  hash_index index_;
  arena arrays_;
};

}  // namespace profcore::inline v1::coverage::detail
