#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/match/index_list.hpp"

namespace profcore::inline v1::detail::match {

/// The control flow of one function and what is known of its counts, in no family's terms.
template <class = void>
struct graph {
  struct edge {
    std::uint32_t from, to;  ///< `to` is `no_index` for a block that the description leaves out.
    double count = -1;       ///< Negative if unknown. It is trusted as its first block is.
  };

  struct node {
    double count = 0;
    double trust = -1;    ///< From 0 to 1, or negative if the count is unknown.
    double ceiling = -1;  ///< Its highest likely count, or negative.
    bool has_calls = false;
    bool may_leave = false;                    ///< Runs can end here, although it has edges.
    std::uint32_t first_edge = 0, degree = 0;  ///< Its edges follow one another.
    index_list incoming = {};                  ///< Edges.
    index_list before = {}, after = {};        ///< Neighbouring nodes.
  };

  /// The edges of one node must be added together.
  void add_edge(std::uint32_t from, std::uint32_t to) {
    if (nodes[from].degree++ == 0) nodes[from].first_edge = size_of(edges);
    edges.push_back({from, to});
    if (to == no_index) return;
    nodes[to].incoming.push_back(size_of(edges) - 1);
    nodes[from].after.push_back(to);
    nodes[to].before.push_back(from);
  }

  /// Marks what can be reached from the marked nodes, along `&node::after` or `&node::before`.
  void spread(index_list& marks, index_list node::* direction) const {
    index_list work;
    for (std::uint32_t i = 0; i < nodes.size(); ++i) {
      if (marks[i] != 0) work.push_back(i);
    }
    for (std::size_t next = 0; next < work.size(); ++next) {
      for (const std::uint32_t other : nodes[work[next]].*direction) {
        if (std::exchange(marks[other], 1U) == 0) work.push_back(other);
      }
    }
  }

  std::vector<node> nodes;
  std::vector<edge> edges;
};

}  // namespace profcore::inline v1::detail::match
