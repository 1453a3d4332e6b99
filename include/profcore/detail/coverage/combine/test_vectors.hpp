#pragma once

// MC/DC: from a bitmap to the test vectors that ran, and to the pairs that cover a condition.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/project.hpp"

namespace profcore::inline v1::coverage::detail {

/// Follows the path with that number back from its end.
template <class = void>
test_vector path_of(const decision_graph& graph, std::uint32_t number) {
  test_vector path{std::string(graph.columns.size(), '-')};
  for (const std::vector<decision_graph::edge>* edges = &graph.endings; !edges->empty();) {
    const decision_graph::edge& taken =
        *std::prev(std::ranges::upper_bound(*edges, number, {}, &decision_graph::edge::offset));
    if (edges == &graph.endings) path.result = taken.value;
    path.values[taken.from] = taken.value ? 'T' : 'F';
    number -= taken.offset;
    edges = &graph.columns[taken.from].incoming;
  }
  return path;
}

/// Puts the false results first, and finds each condition's pair of vectors.
template <class = void>
void find_pairs(decision& whole) {
  std::vector<test_vector>& vectors = whole.vectors;
  stable_sort_by(vectors, [](const test_vector& a, const test_vector& b) { return a.result < b.result; });
  for (condition& each : whole.conditions) each.false_vector = each.true_vector = 0;
  for (std::uint32_t yes = 0; yes < vectors.size(); ++yes) {
    for (std::uint32_t no = 0; vectors[yes].result && !vectors[no].result; ++no) {
      std::size_t differences = 0, column = 0;
      for (std::size_t i = 0; i < whole.conditions.size() && differences < 2; ++i) {
        const char a = vectors[yes].values[i], b = vectors[no].values[i];
        if (a == b || a == '-' || b == '-') continue;
        ++differences;
        column = i;
      }
      if (differences != 1 || whole.conditions[column].true_vector != 0) continue;
      whole.conditions[column].false_vector = no + 1;
      whole.conditions[column].true_vector = yes + 1;
    }
  }
}

/// The decision with the test vectors that ran. Its `line` is its last.
template <class = void>
decision evaluate_decision(const project<>& all, const counted_shape& code, const decision_graph& graph) {
  const shape& form = *code.shape;
  const auto path_name = [&](const mapped_region& region) { return all.files[form.views[region.view].file].path; };
  const mapped_region& own = form.regions[graph.region];
  decision whole{own.range.end.line, path_name(own), own.range};
  for (const decision_graph::node& column : graph.columns) {
    const mapped_region& region = form.regions[column.region];
    whole.conditions.push_back({path_name(region), region.range, region.is_folded || region.is_false_folded});
  }
  const std::uint64_t bits = std::uint64_t{8} * code.bitmap.size();
  const auto is_set = [&](std::uint64_t bit) {
    return bit < bits && (code.bitmap[to_size(bit / 8)] >> bit % 8 & 1) != 0;
  };
  for (std::uint32_t number = 0; number < graph.paths; ++number) {
    std::uint64_t bit = graph.bitmap_index - graph.paths + number;
    if (form.has_clang_18_bitmap) {
      const test_vector path = path_of(graph, number);
      bit = 8 * graph.bitmap_index;
      for (std::size_t i = 0; i < path.values.size(); ++i)
        bit += path.values[i] == 'T' ? 1U << graph.columns[i].id : 0;
    } else if (bit >= bits) {
      break;
    }
    if (is_set(bit)) whole.vectors.push_back(path_of(graph, number));
  }
  find_pairs(whole);
  return whole;
}

/// Adds another measurement of the same decision.
template <class = void>
void add_decision(decision& sum, decision more) {
  for (std::size_t i = 0; i < sum.conditions.size(); ++i) {
    sum.conditions[i].is_folded &= more.conditions[i].is_folded;
    sum.conditions[i].has_decided_true |= more.conditions[i].has_decided_true;
    sum.conditions[i].has_decided_false |= more.conditions[i].has_decided_false;
  }
  for (test_vector& each : more.vectors) {
    if (std::ranges::find(sum.vectors, each) == sum.vectors.end()) sum.vectors.push_back(std::move(each));
  }
  find_pairs(sum);
}

}  // namespace profcore::inline v1::coverage::detail
