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

/// A node for each block, with nothing known of the counts.
template <class = void>
graph<> control_flow(const bolt::function& of) {
  graph<> flow;
  flow.nodes.resize(of.blocks.size());
  for (std::uint32_t i = 0; i < of.blocks.size(); ++i) {
    flow.nodes[i].has_calls = !of.blocks[i].calls.empty();
    for (const bolt::successor& each : of.blocks[i].successors) flow.add_edge(i, find_block(of, each.block));
  }
  return flow;
}

}  // namespace profcore::inline v1::stale::detail
