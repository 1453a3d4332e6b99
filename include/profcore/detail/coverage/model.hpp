#pragma once

// What `results` holds.
//
// Most functions of a C++ program are instantiations, and most of those have the same mapping, so the model has
// three levels, and work is done at the highest that will do:
//
//   instance  a name, and a count for each region
//   shape     a decoded mapping, with the sum of its instances' counts. It has a view for its own text, and one for
//             each use of a macro or `#include`
//   layout    the distinct ranges of a view in one file, with the sum of the counts of all views that have them

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/coverage/results.hpp"
#include "profcore/detail/base/array_arena.hpp"
#include "profcore/detail/base/string_pool.hpp"

namespace profcore::inline v1::coverage::detail {

using count_span = std::span<const std::uint64_t>;

/// The column of a range that runs to the end of its line.
inline constexpr std::uint32_t end_of_line = 0xffffffff;
inline constexpr std::uint32_t largest_line = 1U << 24;

/// Numbered as in `llvm-cov export`. Among equal ranges, the smallest kind wins.
enum class region_kind : std::uint8_t { code, expansion, skipped, gap, branch, decision, condition };

/// A count in a mapping: a tag in the low two bits, and above it the index of a counter or an expression.
struct counter_ref {
  enum tag_type : std::uint8_t { zero, counter, difference, sum };

  std::uint32_t bits = 0;

  tag_type tag() const noexcept { return static_cast<tag_type>(bits & 3); }
  std::uint32_t index() const noexcept { return bits >> 2; }
  bool is_expression() const noexcept { return tag() >= difference; }
};

struct expression {
  counter_ref left, right;
  bool subtracts = false;
};

struct mapped_region {
  source_range range;
  counter_ref counter, false_counter;
  std::uint32_t view = 0;
  std::uint32_t expanded_view = 0;
  std::uint32_t count_at = 0;     // In an instance's counts. A branch has its false count in the next.
  std::uint32_t slot = no_index;  // In the view's layout. None for a branch, or where another kind has its range.
  region_kind kind = region_kind::code;
  bool is_excluded = false;

  bool is_branch() const noexcept { return kind == region_kind::branch || kind == region_kind::condition; }
  bool has_text() const noexcept { return kind <= region_kind::gap; }
  bool is_true_folded() const noexcept { return counter.tag() == counter_ref::zero; }
  bool is_false_folded() const noexcept { return false_counter.tag() == counter_ref::zero; }
};

/// What LLVM calls a file id.
struct mapped_view {
  std::uint32_t file = 0;
  std::uint32_t layout = 0;
  std::uint32_t first_region = 0, end_region = 0;
  std::uint32_t site = no_index;  // The region that expands to it.
  position anchor;                // The start of the outermost such region.
  bool is_under_main = false;     // It is the main view, or expanded from there.
  bool is_excluded = false;
  bool has_excluded_branches = false;
};

/// The conditions of a decision form a graph, and each path through it has a number: the sum of its edges' offsets.
struct decision_graph {
  struct edge {
    std::uint32_t from = 0;  // A column.
    std::uint32_t offset = 0;
    bool value = false;
  };
  struct node {
    std::uint32_t region = 0;
    std::uint32_t id = 0;
    std::vector<edge> incoming = {};  // By offset.
  };

  std::uint32_t region = 0;
  std::uint32_t paths = 0;
  std::uint64_t bitmap_index = 0;
  std::vector<node> columns;
  std::vector<edge> endings;  // By offset.
};

struct shape {
  std::span<mapped_view> views;
  std::span<mapped_region> regions;
  std::span<expression> steps;          // The expressions in use, each after its operands. Counts refer to these.
  std::span<std::uint32_t> view_order;  // Each view after the one that expands to it.
  std::vector<decision_graph> decisions;
  std::uint32_t main_view = 0;
  std::uint32_t entry_region = no_index;  // Its count is the function's.
  source_range range;                     // From the main view's first region.
  std::uint32_t counters = 0;             // How many a profile must have.
  std::uint32_t count_size = 0;
  std::uint32_t broken_decisions = 0;
  std::uint64_t line_extent = 0;  // Of all views together.
  bool subtracts = false;
  bool is_all_zero = true;
  bool has_clang_18_bitmap = false;
  /// It is a placeholder for a function that others have real code of.
  bool is_shadowed = false;
  bool has_instances = false, is_grouped = false;
  // The sums over them. While only one has run, its own counts serve.
  bool has_own_totals = false;
  std::uint32_t bitmap = 0;
  std::size_t first_total = 0;

  std::uint32_t main_file() const noexcept { return views[main_view].file; }
  std::span<const mapped_region> regions_of(const mapped_view& view) const noexcept {
    return regions.subspan(view.first_region, view.end_region - view.first_region);
  }
  /// Where a region counts in its function's own text.
  position anchor_of(const mapped_region& region) const noexcept {
    return region.view == main_view ? region.range.begin : views[region.view].anchor;
  }
};

/// A range of text and its count.
struct slot {
  source_range range;
  std::uint64_t count = 0;
  region_kind kind = region_kind::code;
};

inline std::uint64_t hash_range(std::uint64_t seed, const source_range& range) noexcept {
  const auto word = [](position at) { return std::uint64_t{at.line} << 32 | at.column; };
  return hash_words(seed, word(range.begin), word(range.end));
}

/// By start, then the longest first, then by kind.
struct slot_order {
  bool operator()(const slot& a, const slot& b) const noexcept {
    if (a.range.begin != b.range.begin) return a.range.begin < b.range.begin;
    return a.range.end != b.range.end ? b.range.end < a.range.end : a.kind < b.kind;
  }
};

struct layout {
  std::span<slot> slots;  // In `slot_order`.
  source_range range;     // Around all that are not skipped.
  std::uint32_t file = 0;
  bool is_used = false;
};

struct instance {
  std::string_view name;
  std::uint64_t count = 0;
  std::size_t first_count = 0;
  std::uint32_t shape = 0;
  std::uint32_t bitmap = 0;
};

/// A shape with counts: those of one instance, or its totals.
struct counted_shape {
  const detail::shape* shape = nullptr;
  count_span counts;
  std::span<const std::uint8_t> bitmap;
};

/// The instances that start at one place: one function of the source.
struct group {
  source_range range;
  std::span<std::uint32_t> instances, shapes;  // In the file's `grouped`.
};

/// Ranges that ascend and do not touch.
struct line_set {
  std::vector<line_range> ranges;

  bool empty() const noexcept { return ranges.empty(); }
  bool meets(line_range lines) const noexcept {
    const auto found = std::partition_point(ranges.begin(), ranges.end(),
                                            [&](const line_range& each) { return each.last < lines.first; });
    return found != ranges.end() && found->first <= lines.last;
  }
  bool contains(std::uint32_t line) const noexcept { return !empty() && meets({line, line}); }
  /// No earlier range may start later.
  void append(line_range lines) {
    if (empty() || lines.first > ranges.back().last + 1) ranges.push_back(lines);
    ranges.back().last = std::max(ranges.back().last, lines.last);
  }
};

struct source_file {
  std::string_view path;
  std::string recorded_path;             // Before the prefix map.
  std::string local_path;                // Where to read it.
  std::vector<std::uint32_t> instances;  // Those with a view in it.
  std::vector<std::uint32_t> shapes;
  std::vector<std::uint32_t> layouts;  // By start.
  std::vector<group> groups;           // By start.
  std::vector<std::uint32_t> grouped;
  line_set excluded, excluded_branches, added;
  std::optional<changed_file> change;
  bool has_source = false;
  bool is_selected = false;
};

template <class>
struct model {
  combine_mode combine = combine_mode::united;
  limits bounds;
  bool has_patch = false;
  bool is_single_byte = false;
  bool is_filtered = false;       // The caller chose among the files.
  bool has_read_sources = false;  // And has said which are missing.

  string_pool paths;
  text_arena names;
  std::vector<source_file> files;
  array_arena arrays;  // Of shapes and layouts.
  large_vector<shape> shapes;
  large_vector<layout> layouts;
  large_vector<instance> instances;
  large_vector<std::uint64_t> counts;  // It starts with the zeros that all code which never ran shares.
  std::vector<std::vector<std::uint8_t>> bitmaps = {{}};
  std::vector<std::uint32_t> selected;  // Files.
  std::vector<std::uint32_t> reported;  // Those of them that a patch leaves.

  bool is_united() const noexcept { return combine == combine_mode::united; }

  std::uint32_t new_bitmap() {
    bitmaps.emplace_back();
    return static_cast<std::uint32_t>(bitmaps.size() - 1);
  }

  counted_shape counted(const instance& one) const noexcept {
    const shape& form = shapes[one.shape];
    return {&form, count_span(counts).subspan(one.first_count, form.count_size), bitmaps[one.bitmap]};
  }
  counted_shape totals_of(std::uint32_t index) const noexcept {
    const shape& form = shapes[index];
    return {&form, count_span(counts).subspan(form.first_total, form.count_size), bitmaps[form.bitmap]};
  }

  /// All code with a view in `file`: each instance, or each shape once.
  std::vector<counted_shape> code_in(const source_file& file, bool by_instance) const {
    std::vector<counted_shape> code;
    for (const std::uint32_t index : by_instance ? file.instances : file.shapes)
      code.push_back(by_instance ? counted(instances[index]) : totals_of(index));
    return code;
  }

  /// Whether markers and the patch leave the function that has `range` in `file`.
  bool shows_function(const source_file& file, const source_range& range) const noexcept {
    return !file.excluded.contains(range.begin.line) &&
           (!has_patch || file.added.meets({range.begin.line, range.end.line}));
  }
  bool shows_function(const shape& form) const noexcept {
    return shows_function(files[form.main_file()], form.range);
  }
  bool shows_line(const source_file& file, std::uint32_t line) const noexcept {
    return !has_patch || file.added.contains(line);
  }
};

struct results_access {
  static const model<>& of(const results& all) noexcept { return *all.model_; }
  static results make(owned<model<>> content) noexcept {
    results all;
    all.model_ = std::move(content);
    return all;
  }
};

inline void add_bitmap(std::vector<std::uint8_t>& sum, byte_span bits) {
  if (sum.size() < bits.size()) sum.resize(bits.size());
  for (std::size_t i = 0; i < bits.size(); ++i) sum[i] |= static_cast<std::uint8_t>(bits[i]);
}

/// Calls `visit(region)` for each branch in a view, after those in the macros that it uses.
template <class Visit>
void for_each_branch_under(const shape& form, std::uint32_t view, Visit&& visit) {
  const std::span<const mapped_region> regions = form.regions_of(form.views[view]);
  for (const mapped_region& region : regions) {
    if (region.kind == region_kind::expansion) for_each_branch_under(form, region.expanded_view, visit);
  }
  for (const mapped_region& region : regions) {
    if (region.is_branch() && !region.is_excluded) visit(region);
  }
}

/// The indices below `size`, stably sorted. It is compiled once, for the many sorts that are not hot.
template <class = void>
std::vector<std::uint32_t> sorted_indices(std::size_t size, function_ref<bool(std::uint32_t, std::uint32_t)> less) {
  std::vector<std::uint32_t> order(size);
  for (std::uint32_t i = 0; i < size; ++i) order[i] = i;
  std::stable_sort(order.begin(), order.end(), less);
  return order;
}

template <class T, class Less>
void stable_sort_by(std::vector<T>& items, Less less) {
  if (std::is_sorted(items.begin(), items.end(), less)) return;
  std::vector<T> sorted;
  sorted.reserve(items.size());
  for (const std::uint32_t index :
       sorted_indices(items.size(), [&](std::uint32_t a, std::uint32_t b) { return less(items[a], items[b]); }))
    sorted.push_back(std::move(items[index]));
  items = std::move(sorted);
}

}  // namespace profcore::inline v1::coverage::detail
