#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/match/block_hash.hpp"
#include "profcore/detail/match/index_list.hpp"

namespace profcore::inline v1::detail::match {

/// The control flow of one function, or of several that were inlined into one, in no family's terms.
template <class = void>
struct graph {
  struct edge {
    std::uint32_t from, to;  ///< `to` is `no_index` for a block that the profile leaves out, which never ran.
    double count;
    double miss_rate;
  };

  struct node {
    std::uint32_t instructions = 0;
    block_hash hash = {};
    std::uint32_t degree = 0;  ///< Its edges, which follow one another from `first_edge`.
    bool has_calls = false;
    bool is_sampled = false;  ///< Its count comes from samples, which tell nothing of edges.
    double count = 0;
    double scale = 1;         ///< By which the block's own counts were multiplied.
    double position = 0;      ///< From 0 to 1 within its function.
    double ceiling = -1;      ///< What its callees suggest as its highest count, or negative.
    std::uint32_t part = 0;   ///< Which of the functions it is from.
    std::uint32_t place = 0;  ///< Among all the blocks of that function, by address.
    std::uint32_t first_edge = 0;
    std::uint32_t case_edge = no_index;      ///< An edge by which a switch leads here.
    index_list incoming = {};                ///< Edges.
    index_list before = {}, after = {};      ///< Neighbouring nodes, also across an inlined call.
    index_list callees = {};                 ///< A set of ids in the new build, with 0 for an indirect call.
    std::vector<std::uint64_t> probes = {};  ///< A set.
  };

  void link(std::uint32_t from, std::uint32_t to) {
    nodes[from].after.push_back(to);
    nodes[to].before.push_back(from);
  }

  std::span<const edge> outgoing(const node& from) const noexcept {
    return {edges.data() + from.first_edge, from.degree};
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
  std::uint32_t parts = 0;
};

}  // namespace profcore::inline v1::detail::match
