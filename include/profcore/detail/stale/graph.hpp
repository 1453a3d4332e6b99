#pragma once

#include <cstdint>
#include <vector>

#include "profcore/detail/stale/block_hash.hpp"
#include "profcore/stale/pairing.hpp"

namespace profcore::inline v1::stale::detail {

/// The index of the block with this id in a function whose blocks are in order, or `no_index`.
template <class = void>
std::uint32_t find_block(const bolt::function& in, std::uint32_t id) noexcept {
  if (id < in.blocks.size() && in.blocks[id].id == id) return id;
  const std::size_t at = partition_index(in.blocks.size(), [&](std::size_t i) { return in.blocks[i].id < id; });
  return at < in.blocks.size() && in.blocks[at].id == id ? static_cast<std::uint32_t>(at) : no_index;
}

/// The control flow of one function, or of several that were inlined into one.
template <class = void>
struct graph {
  struct edge {
    std::uint32_t from, to;  ///< `to` is `no_index` for a block that the profile leaves out, which never ran.
    double count;
    double miss_rate;
  };

  struct node {
    const bolt::block* block;
    const bolt::function* owner;
    double count = 0;
    double scale = 1;        ///< By which the block's own counts were multiplied.
    double position = 0;     ///< From 0 to 1 within its function.
    double ceiling = -1;     ///< What its callees suggest as its highest count, or negative.
    std::uint32_t part = 0;  ///< Which `append` added it.
    std::uint32_t first_edge = 0;
    std::uint32_t case_edge = no_index;      ///< An edge by which a switch leads here.
    index_list incoming = {};                ///< Edges.
    index_list before = {}, after = {};      ///< Neighbouring nodes, also across an inlined call.
    index_list callees = {};                 ///< A set of ids in the new build, with 0 for an indirect call.
    std::vector<std::uint64_t> probes = {};  ///< A set.

    block_hash hash() const noexcept { return {block->hash}; }
    std::uint32_t degree() const noexcept { return size_of(block->successors); }
  };

  /// Adds a function's blocks, with their counts multiplied by `scale`. Returns the first.
  std::uint32_t append(const bolt::function& in, double scale) {
    const std::uint32_t first = size_of(nodes);
    for (const bolt::block& block : in.blocks) {
      const double position = block.id / larger<double>(in.block_count, block.id + 1.0);
      nodes.push_back({&block, &in, 0, scale, position, -1, parts});
      list_probes(nodes.back());
    }
    for (std::uint32_t i = first; i < nodes.size(); ++i) add_edges(i, first);
    for (std::uint32_t i = first; i < nodes.size(); ++i) count_block(nodes[i]);
    ++parts;
    return first;
  }

  void link(std::uint32_t from, std::uint32_t to) {
    nodes[from].after.push_back(to);
    nodes[to].before.push_back(from);
  }

  std::span<const edge> outgoing(const node& from) const noexcept {
    return {edges.data() + from.first_edge, from.degree()};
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

 private:
  void add_edges(std::uint32_t index, std::uint32_t first) {
    node& from = nodes[index];
    from.first_edge = size_of(edges);
    // Samples come without edges, so the next block is the only neighbour that can be guessed.
    if (from.block->events != 0 && from.degree() == 0 && index + 1 < nodes.size() &&
        nodes[index + 1].block->id == from.block->id + 1) {
      link(index, index + 1);
    }
    for (const bolt::successor& each : from.block->successors) {
      const std::uint32_t found = find_block(*from.owner, each.block),
                          to = found == no_index ? found : first + found;
      if (to != no_index) {
        nodes[to].incoming.push_back(size_of(edges));
        if (from.degree() > 2) nodes[to].case_edge = size_of(edges);
        link(index, to);
      }
      const auto count = static_cast<double>(each.count);
      edges.push_back(
          {index, to, count * from.scale, count == 0 ? 0 : static_cast<double>(each.mispredicted) / count});
    }
  }

  void count_block(node& at) const noexcept {
    double arriving = at.block->id == 0 ? static_cast<double>(at.owner->executions) * at.scale : 0, leaving = 0;
    for (const std::uint32_t i : at.incoming) arriving += edges[i].count;
    for (const edge& each : outgoing(at)) leaving += each.count;
    at.count = larger(larger(arriving, leaving), static_cast<double>(at.block->executions) * at.scale);
  }

  /// A probe is known by its source function and its id, and so survives a change in what was inlined.
  static void list_probes(node& at) {
    constexpr std::size_t enough = 64;
    for (const bolt::flat_probe& probe : at.block->flat_probes) at.probes.push_back(mix(probe.guid, probe.id));
    const std::vector<bolt::inline_node>& tree = at.owner->inline_tree;
    for (const bolt::probe_group& group : at.block->probes) {
      for (const std::uint64_t index : group.nodes) {
        for (std::size_t i = 0; index < tree.size() && i < group.blocks.size() && at.probes.size() < enough; ++i) {
          const bolt::inline_node& source = tree[to_size(index)];
          // An edit renumbers the probes, so the checksum is part of the key.
          const std::uint64_t key = mix(source.guid ^ source.checksum, group.blocks[i]);
          at.probes.push_back(key);
          at.probes.push_back(mix(key, source.call_site));
        }
      }
    }
    make_set(at.probes);
  }
};

}  // namespace profcore::inline v1::stale::detail
