#pragma once

#include <algorithm>
#include <cstdint>

#include "profcore/detail/stale/bolt/graph.hpp"

namespace profcore::inline v1::stale::detail {

/// Judges as llvm-bolt does whether a function's profile can be applied, as it is, to a described function.
template <class = void>
class validity_check {
 public:
  validity_check(const bolt::function& profiled, const bolt::function& described)
      : profiled_(profiled), described_(described) {}

  /// Whether the blocks and edges fit. The calls may still have moved.
  bool has_same_shape() {
    if (profiled_.block_count != described_.block_count) return false;
    return all_blocks([&](const bolt::block& old_block, const bolt::block& new_block) {
      if (have_same_successors(old_block, new_block)) return true;
      const index_list reachable = targets_of(new_block);
      for (const bolt::successor& edge : old_block.successors) {
        if (!contains(reachable, edge.block)) return false;
      }
      return true;
    });
  }

  /// Whether each block also has its number of instructions and its operations, so that only operands changed.
  bool has_same_blocks() {
    return has_same_shape() &&
           std::all_of(profiled_.blocks.begin(), profiled_.blocks.end(), [&](const bolt::block& each) {
             const std::uint32_t index = find_block(described_, each.id);
             return index != no_index && each.instructions == described_.blocks[index].instructions &&
                    (each.hash == 0 ||
                     block_hash{each.hash}.loose() == block_hash{described_.blocks[index].hash}.loose());
           });
  }

  bool is_valid(bool ignores_hash = false) {
    if ((!ignores_hash && profiled_.hash != described_.hash) || !has_same_shape()) return false;
    return all_blocks([](const bolt::block& old_block, const bolt::block& new_block) {
      index_list offsets;
      for (const bolt::call& site : new_block.calls) offsets.push_back(site.offset);
      make_set(offsets);
      for (const bolt::call& site : old_block.calls) {
        if (!contains(offsets, site.offset)) return false;
      }
      return true;
    });
  }

 private:
  template <class Fits>
  bool all_blocks(Fits fits) {
    for (const bolt::block& old_block : profiled_.blocks) {
      if (old_block.id >= described_.block_count) return false;
      const std::uint32_t index = find_block(described_, old_block.id);
      if (index == no_index) continue;
      if (!fits(old_block, described_.blocks[index]) && !is_uncharted(old_block, index)) return false;
    }
    return true;
  }

  static bool have_same_successors(const bolt::block& a, const bolt::block& b) noexcept {
    std::size_t same = 0;
    while (same < a.successors.size() && same < b.successors.size() &&
           a.successors[same].block == b.successors[same].block)
      ++same;
    return same == a.successors.size();
  }

  /// An edge may also pass over a fall-through block that has one successor.
  index_list targets_of(const bolt::block& from) const {
    index_list targets;
    for (const bolt::successor& edge : from.successors) targets.push_back(edge.block);
    const std::uint32_t next = targets.size() == 2 ? find_block(described_, targets[1]) : no_index;
    if (next != no_index && described_.blocks[next].successors.size() == 1) {
      targets.push_back(described_.blocks[next].successors[0].block);
    }
    make_set(targets);
    return targets;
  }

  /// A description lacks the calls of blocks that lie on no path from the entry to an exit, and may lack their
  /// edges. Such a block fits if its place and its instructions are unchanged.
  bool is_uncharted(const bolt::block& old_block, std::uint32_t index) {
    const bolt::block& new_block = described_.blocks[index];
    const block_hash a{old_block.hash}, b{new_block.hash};
    if (a.bits == 0 || a.offset() != b.offset() || a.loose() != b.loose() || !new_block.calls.empty() ||
        old_block.instructions != new_block.instructions) {
      return false;
    }
    if (from_entry_.empty()) chart();
    return from_entry_[index] == 0 || to_exit_[index] == 0;
  }

  void chart() {
    const graph<> body = control_flow(described_);
    for (std::size_t i = 0; i < body.nodes.size(); ++i) {
      from_entry_.push_back(described_.blocks[i].id == 0 ? 1 : 0);
      to_exit_.push_back(body.nodes[i].after.empty() ? 1 : 0);
    }
    body.spread(from_entry_, &graph<>::node::after);
    body.spread(to_exit_, &graph<>::node::before);
  }

  const bolt::function &profiled_, &described_;
  index_list from_entry_, to_exit_;
};

}  // namespace profcore::inline v1::stale::detail
