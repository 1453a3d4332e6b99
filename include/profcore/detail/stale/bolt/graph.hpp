#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/match/graph.hpp"
#include "profcore/detail/stale/bolt/build.hpp"

namespace profcore::inline v1::stale::detail {

/// The index of the block with this id in a function whose blocks are in order, or `no_index`.
template <class = void>
std::uint32_t find_block(const bolt::function& in, std::uint32_t id) noexcept {
  if (id < in.blocks.size() && in.blocks[id].id == id) return id;
  const auto at = std::partition_point(in.blocks.begin(), in.blocks.end(),
                                       [&](const bolt::block& each) { return each.id < id; });
  return at != in.blocks.end() && at->id == id ? static_cast<std::uint32_t>(at - in.blocks.begin()) : no_index;
}

/// The offset of each block of a description. A block's hash holds its offset modulo 2^16.
template <class = void>
std::vector<std::uint64_t> block_starts(const bolt::function& described) {
  std::vector<std::uint64_t> starts;
  starts.reserve(described.blocks.size());
  std::uint64_t start = 0;
  for (const bolt::block& block : described.blocks)
    starts.push_back(start += static_cast<std::uint16_t>(block_hash{block.hash}.offset() - start));
  return starts;
}

/// A graph that is made of BOLT's functions, and knows where each node comes from.
template <class = void>
class bolt_graph : public graph<> {
 public:
  const bolt::block& block_of(const node& at) const noexcept { return *origin_of(at).block; }
  const bolt::function& owner_of(const node& at) const noexcept { return *origin_of(at).owner; }

  /// Adds a function's blocks, with their counts multiplied by `scale`. Returns the first.
  std::uint32_t append(const bolt::function& in, double scale) {
    const std::uint32_t first = size_of(nodes);
    for (const bolt::block& block : in.blocks) {
      const double position = block.id / std::max<double>(in.block_count, block.id + 1.0);
      nodes.push_back({block.instructions,
                       {block.hash},
                       size_of(block.successors),
                       !block.calls.empty(),
                       block.events != 0,
                       0,
                       scale,
                       position,
                       -1,
                       parts,
                       block.id});
      origins_.push_back({&block, &in});
      list_probes(nodes.back());
    }
    for (std::uint32_t i = first; i < nodes.size(); ++i) add_edges(i, first);
    for (std::uint32_t i = first; i < nodes.size(); ++i) count_block(nodes[i]);
    ++parts;
    return first;
  }

 private:
  struct origin {
    const bolt::block* block;
    const bolt::function* owner;
  };

  const origin& origin_of(const node& at) const noexcept {
    return origins_[static_cast<std::size_t>(&at - nodes.data())];
  }

  void add_edges(std::uint32_t index, std::uint32_t first) {
    node& from = nodes[index];
    from.first_edge = size_of(edges);
    // Samples come without edges, so the next block is the only neighbour that can be guessed.
    if (block_of(from).events != 0 && from.degree == 0 && index + 1 < nodes.size() &&
        block_of(nodes[index + 1]).id == block_of(from).id + 1) {
      link(index, index + 1);
    }
    for (const bolt::successor& each : block_of(from).successors) {
      const std::uint32_t found = find_block(owner_of(from), each.block),
                          to = found == no_index ? found : first + found;
      if (to != no_index) {
        nodes[to].incoming.push_back(size_of(edges));
        if (from.degree > 2) nodes[to].case_edge = size_of(edges);
        link(index, to);
      }
      const auto count = static_cast<double>(each.count);
      edges.push_back(
          {index, to, count * from.scale, count == 0 ? 0 : static_cast<double>(each.mispredicted) / count});
    }
  }

  void count_block(node& at) const noexcept {
    double arriving = block_of(at).id == 0 ? static_cast<double>(owner_of(at).executions) * at.scale : 0,
           leaving = 0;
    for (const std::uint32_t i : at.incoming) arriving += edges[i].count;
    for (const edge& each : outgoing(at)) leaving += each.count;
    at.count = std::max(std::max(arriving, leaving), static_cast<double>(block_of(at).executions) * at.scale);
  }

  /// A probe is known by its source function and its id, and so survives a change in what was inlined.
  void list_probes(node& at) const {
    constexpr std::size_t enough = 64;
    for (const bolt::flat_probe& probe : block_of(at).flat_probes) at.probes.push_back(mix(probe.guid, probe.id));
    const std::vector<bolt::inline_node>& tree = owner_of(at).inline_tree;
    for (const bolt::probe_group& group : block_of(at).probes) {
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

  std::vector<origin> origins_;
};

}  // namespace profcore::inline v1::stale::detail
