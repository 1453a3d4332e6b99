#pragma once

// The part of a `file` that says how its code was compiled. Most functions of a C++ program are instantiations, and
// most of those have the same regions, so there are three levels, and work is done at the highest that will do:
//
//   shape     the regions of a function, in a view for its own text and one for each use of a macro or `#include`
//   body      a shape with the sum of its instances' counts
//   instance  a name, and a count for each region

#include <cstdint>
#include <forward_list>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/arena.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/coverage/line_set.hpp"

namespace profcore::inline v1::coverage::detail {

using count_span = std::span<const std::uint64_t>;
using bitmap_span = std::span<const std::uint8_t>;

/// Numbered as in `llvm-cov export`. Among equal ranges, the smallest kind wins.
enum class region_kind : std::uint8_t { code, expansion, skipped, gap, branch, decision, condition };

struct mapped_region {
  source_range range;
  std::uint32_t view = 0;
  std::uint32_t expanded_view = 0;
  std::uint32_t count_at = 0;  // Among the counts. A branch has its false count in the next.
  region_kind kind = region_kind::code;
  bool is_folded = true;  // The compiler knew that its count is 0.
  bool is_false_folded = true;
  bool is_excluded = false;

  bool is_branch() const noexcept { return kind == region_kind::branch || kind == region_kind::condition; }
  bool has_text() const noexcept { return kind <= region_kind::gap; }
  bool is_constant() const noexcept { return is_folded && is_false_folded; }
};

/// What LLVM calls a file id.
struct mapped_view {
  std::uint32_t file = 0;  // In the project.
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
  std::span<const std::uint32_t> view_order;  // Each view after the one that expands to it.
  std::span<const decision_graph> decisions;
  std::uint32_t main_view = 0;
  std::uint32_t entry_region = no_index;  // Its count is the function's.
  source_range range;                     // From the main view's first region.
  bool is_all_zero = true;                // It has no counters, since its unit does not use the function.
  bool has_clang_18_bitmap = false;

  std::uint32_t main_file() const noexcept { return views[main_view].file; }
  std::span<const mapped_region> regions_of(const mapped_view& view) const noexcept {
    return regions.subspan(view.first_region, view.end_region - view.first_region);
  }
  /// Where a region counts in its function's own text.
  position anchor_of(const mapped_region& region) const noexcept {
    return region.view == main_view ? region.range.begin : views[region.view].anchor;
  }
};

/// Owns what shapes and counts point to.
struct code_store {
  arena arrays;
  std::forward_list<std::vector<decision_graph>> decisions;

  /// A copy that lasts as long as the store, apart from its decisions.
  shape copy(shape form) {
    form.views = arrays.copy(form.views);
    form.regions = arrays.copy(form.regions);
    form.view_order = arrays.copy(form.view_order);
    return form;
  }
};

/// A shape with counts: those of one instance, or of all.
struct counted_shape {
  const detail::shape* shape = nullptr;
  count_span counts;
  bitmap_span bitmap;
};

struct macro_use {
  counted_shape code;
  const mapped_region* site;
};

struct body : counted_shape {
  /// It is a placeholder for a function that another body has the real code of.
  bool is_shadowed = false;
};

struct instance {
  std::string_view name;
  std::uint64_t count = 0;
  count_span counts;  // Only if they were asked for.
  bitmap_span bitmap;
  std::uint32_t body = 0;
  std::uint32_t order = 0;  // Its place in the binaries, among those of all files.
};

/// The instances that start at one place: one function of the source.
struct group {
  source_range range;
  std::span<const std::uint32_t> instances, bodies;
};

/// All code that has a view in one file: its own functions, and those of other files that use its macros.
struct compiled_code {
  std::uint32_t file = no_index;  // None, if the source gives records.
  std::vector<body> bodies;       // In the order of their first instances.
  std::vector<instance> instances;
  std::vector<group> groups;  // Of its own functions, by start.
  code_store store;

  const shape& shape_of(const instance& one) const noexcept { return *bodies[one.body].shape; }
  counted_shape counted(const instance& one) const noexcept { return {&shape_of(one), one.counts, one.bitmap}; }

  /// Each instance, or each body once.
  std::vector<counted_shape> all_code(bool by_instance) const {
    if (!by_instance) return {bodies.begin(), bodies.end()};
    std::vector<counted_shape> code;
    code.reserve(instances.size());
    for (const instance& each : instances) code.push_back(counted(each));
    return code;
  }
};

/// A number that orders like the position.
constexpr std::uint64_t key_of(position at) noexcept { return std::uint64_t{at.line} << 32 | at.column; }

inline std::uint64_t hash_range(std::uint64_t seed, const source_range& range) noexcept {
  return hash_words(seed, key_of(range.begin), key_of(range.end));
}

/// By start, then the longest first.
inline bool is_outer_first(const source_range& a, const source_range& b) noexcept {
  return a.begin != b.begin ? a.begin < b.begin : b.end < a.end;
}

inline branch branch_of(std::string_view path, const counted_shape& code, const mapped_region& region) noexcept {
  return {region.range.begin.line,
          path,
          region.range,
          code.counts[region.count_at],
          code.counts[region.count_at + 1],
          region.is_folded,
          region.is_false_folded,
          region.kind == region_kind::condition};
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

}  // namespace profcore::inline v1::coverage::detail
