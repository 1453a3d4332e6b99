#pragma once

// MC/DC: from the conditions of a mapping to graphs.

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/compiled_code.hpp"

namespace profcore::inline v1::coverage::detail {

struct stored_decision {
  std::uint32_t region = 0;
  std::uint64_t bitmap_index = 0, size = 0;
};

struct stored_condition {
  std::uint32_t region = 0;
  std::uint64_t id = 0;
  std::array<std::uint64_t, 2> next = {};  // If false, and if true: an id plus 1, or 0 at the end.
};

/// Numbers the paths as clang does. False unless the conditions form one graph from id 0, without a cycle.
template <class = void>
bool number_paths(const std::vector<const stored_condition*>& conditions, decision_graph& graph) {
  constexpr std::uint64_t most_paths = std::uint64_t{1} << 31;
  const std::size_t size = conditions.size();
  std::vector<std::uint32_t> column_of(size), waiting(size), queue = {0};
  std::vector<std::uint64_t> widths(size);
  for (std::uint32_t column = 0; column < size; ++column) {
    const stored_condition& each = *conditions[column];
    column_of[to_size(each.id)] = column;
    graph.columns.push_back({each.region, static_cast<std::uint32_t>(each.id)});
    if (std::max(each.next[0], each.next[1]) > size || each.next[0] == 1 || each.next[1] == 1) return false;
  }
  for (const stored_condition* each : conditions) {
    for (const std::uint64_t next : each->next) {
      if (next != 0) ++waiting[column_of[to_size(next - 1)]];
    }
  }
  widths[0] = 1;
  for (std::size_t done = 0; done < queue.size(); ++done) {
    const std::uint32_t from = queue[done];
    for (const bool value : {false, true}) {
      const std::uint64_t next = conditions[from]->next[value ? 1 : 0];
      if (next == 0) {
        graph.endings.push_back({from, 0, value});
        continue;
      }
      const std::uint32_t to = column_of[to_size(next - 1)];
      graph.columns[to].incoming.push_back({from, static_cast<std::uint32_t>(widths[to]), value});
      widths[to] += widths[from];
      if (widths[to] > most_paths) return false;
      if (--waiting[to] == 0) queue.push_back(to);
    }
  }
  stable_sort_by(graph.endings, [&](const auto& a, const auto& b) { return widths[a.from] > widths[b.from]; });
  std::uint64_t paths = 0;
  for (decision_graph::edge& ending : graph.endings) {
    ending.offset = static_cast<std::uint32_t>(paths);
    paths += widths[ending.from];
    if (paths > most_paths) return false;
  }
  graph.paths = static_cast<std::uint32_t>(paths);
  return queue.size() == size;
}

/// Gives each condition to the innermost decision around it, or around the macro that it is in.
template <class = void>
class decision_builder {
 public:
  decision_builder(shape& form, const std::vector<stored_decision>& decisions) : form_(form) {
    for (const stored_decision& each : decisions) open_.push_back({each});
    stable_sort_by(open_, [&](const open_decision& a, const open_decision& b) {
      const mapped_region &first = region_of(a), &second = region_of(b);
      return first.view != second.view ? first.view < second.view : is_outer_first(first.range, second.range);
    });
  }

  /// Leaves out those whose conditions don't fit together.
  std::vector<decision_graph> build(const std::vector<stored_condition>& conditions) {
    for (const stored_decision& each : open_) form_.has_clang_18_bitmap |= each.bitmap_index == 0;
    for (const stored_condition& each : conditions) {
      open_decision* owner = nullptr;
      for (std::uint32_t at = each.region; owner == nullptr && at != no_index;
           at = form_.views[form_.regions[at].view].site)
        owner = find_owner(form_.regions[at], each.id);
      if (owner == nullptr) continue;
      owner->conditions.insert(each.id == 0 ? owner->conditions.begin() : owner->conditions.end(), &each);
      if (owner->conditions.size() == owner->size) finish(*owner);
    }
    return std::move(graphs_);
  }

 private:
  struct open_decision : stored_decision {
    std::vector<const stored_condition*> conditions = {};

    bool lacks(std::uint64_t id) const noexcept {
      return id < size && std::ranges::count(conditions, id, &stored_condition::id) == 0;
    }
  };

  const mapped_region& region_of(const open_decision& each) const noexcept { return form_.regions[each.region]; }

  /// A macro's argument has the range of its parameter, so decisions can share one. They are filled in turn.
  open_decision* find_owner(const mapped_region& inner, std::uint64_t id) {
    constexpr int longest_search = 1000;
    auto at = std::partition_point(open_.begin(), open_.end(), [&](const open_decision& each) {
      const mapped_region& outer = region_of(each);
      return outer.view != inner.view ? outer.view < inner.view : outer.range.begin <= inner.range.begin;
    });
    open_decision* owner = nullptr;
    for (int step = 0; step < longest_search && at != open_.begin(); ++step) {
      const mapped_region& outer = region_of(*--at);
      if (outer.view != inner.view || (owner != nullptr && outer.range != region_of(*owner).range)) break;
      if (inner.range.end <= outer.range.end && at->lacks(id)) owner = &*at;
    }
    return owner;
  }

  void finish(const open_decision& whole) {
    constexpr std::size_t most_in_clang_18 = 6;
    decision_graph graph;
    graph.region = whole.region;
    graph.bitmap_index = whole.bitmap_index;
    if (!number_paths(whole.conditions, graph)) return;
    if (form_.has_clang_18_bitmap ? whole.size <= most_in_clang_18 : graph.paths <= graph.bitmap_index)
      graphs_.push_back(std::move(graph));
  }

  shape& form_;
  std::vector<open_decision> open_;
  std::vector<decision_graph> graphs_;
};

}  // namespace profcore::inline v1::coverage::detail
