#pragma once

#include <cstdint>
#include <vector>

#include "profcore/detail/match/weights.hpp"
#include "profcore/detail/stale/bolt/call_sites.hpp"
#include "profcore/detail/stale/bolt/graph.hpp"

namespace profcore::inline v1::stale::detail {

/// Makes the two graphs whose blocks are paired, with what the call graphs of both builds tell of them.
template <class = void>
class graph_builder {
  using node = graph<>::node;

 public:
  graph_builder(const bolt_pairing<>& pairs, const call_translator<>& calls) noexcept
      : pairs_(pairs), calls_(calls) {}

  /// A block runs about as often as its callees did, at most. A callee that never ran is cold, unless it looks like
  /// code that was moved out of `olds`.
  bolt_graph<> of_new(std::uint32_t new_index, const bolt_graph<>& olds) const {
    key_set looks;
    index_list old_calls;
    for (const node& each : olds.nodes) {
      looks.push_back(look_of(olds.block_of(each)));
      old_calls.insert(old_calls.end(), each.callees.begin(), each.callees.end());
    }
    make_set(looks);
    make_set(old_calls);
    bolt_graph<> news;
    news.append(pairs_.after[new_index], 0);
    for (node& each : news.nodes) {
      for (const bolt::call& site : news.block_of(each).calls) {
        each.callees.push_back(site.callee);
        const std::uint32_t callee = pairs_.after.index_of(site.callee);
        if (callee == no_index || pairs_.after[callee].block_count == 0) continue;
        const std::uint32_t past = pairs_.after.partner[callee];
        if (past == no_index &&
            (list_moved_calls(new_index, callee, old_calls, each) || resembles(pairs_.after[callee], looks)))
          continue;
        const double most =
            past == no_index ? 0 : calls::ceiling * static_cast<double>(pairs_.before[past].executions);
        each.ceiling = each.ceiling < 0 ? most : std::min(each.ceiling, most);
      }
      make_set(each.callees);
    }
    return news;
  }

  /// An old function, with a copy of each callee that its new self does not call, at the place of the call.
  bolt_graph<> of_old(std::uint32_t old_index, std::uint32_t new_index, std::size_t new_blocks) const {
    bolt_graph<> olds;
    olds.append(pairs_.before[old_index], 1);
    const std::size_t room = olds.nodes.size() + 3 * new_blocks;
    candidate_queue calls;  // The count, the calling node and the callee.
    for (std::uint32_t next = 0;;) {
      for (; next < olds.nodes.size(); ++next) list_calls(olds, next, new_index, calls);
      if (calls.empty()) return olds;
      const candidate heaviest = calls.top();
      calls.pop();
      const bolt::function& callee = pairs_.before[heaviest.new_index];
      if (olds.nodes.size() + callee.blocks.size() > room) continue;
      const std::uint32_t first =
          olds.append(callee, std::min(1.0, heaviest.score / static_cast<double>(callee.executions)));
      const index_span next_nodes = olds.nodes[heaviest.old_index].after;
      index_list returns_to;
      for (const std::uint32_t each : next_nodes.first(std::min<std::size_t>(next_nodes.size(), 2)))
        returns_to.push_back(each);
      olds.link(heaviest.old_index, first);
      for (std::uint32_t i = first; i < olds.nodes.size(); ++i) {
        for (std::size_t j = 0; olds.nodes[i].degree == 0 && j < returns_to.size(); ++j)
          olds.link(i, returns_to[j]);
      }
    }
  }

 private:
  static std::uint64_t look_of(const bolt::block& in) noexcept {
    return mix(block_hash{in.hash}.loose(), in.instructions);
  }

  /// Credits a node with the old calls that its new callee now makes in the caller's place, and says if there are
  /// any.
  bool list_moved_calls(std::uint32_t caller, std::uint32_t callee, const index_list& old_calls, node& at) const {
    constexpr std::size_t most_calls = 64;  // Keeps the work linear.
    const index_span candidates = pairs_.after.callees[callee];
    const std::size_t known = at.callees.size();
    for (const std::uint32_t next : candidates.first(std::min(candidates.size(), most_calls))) {
      if (contains(old_calls, pairs_.after[next].id) && !contains(pairs_.after.callees[caller], next))
        at.callees.push_back(pairs_.after[next].id);
    }
    return at.callees.size() > known;
  }

  /// Whether a third of a function's first blocks are among `looks`.
  static bool resembles(const bolt::function& callee, const std::vector<std::uint64_t>& looks) noexcept {
    double found = 0, total = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(callee.blocks.size(), 64); ++i) {
      const double weight = std::min(callee.blocks[i].instructions, 4U);
      total += weight;
      if (contains(looks, look_of(callee.blocks[i]))) found += weight;
    }
    return 3 * found > total;
  }

  /// Notes a node's callees by their new ids, and queues those that may have been inlined.
  void list_calls(bolt_graph<>& olds, std::uint32_t index, std::uint32_t new_index,
                  candidate_queue& inlined) const {
    node& at = olds.nodes[index];
    for (const auto site : call_translator<>::sites_of(olds.block_of(at))) {
      if (site.size() > 1 || site[0].callee == 0 || site[0].is_indirect) {
        at.callees.push_back(0);
        continue;
      }
      if (const std::uint32_t id = calls_.new_id(site[0].callee); id != 0) at.callees.push_back(id);
      const std::uint32_t callee = pairs_.before.index_of(site[0].callee);
      if (callee == no_index || contains(pairs_.after.callees[new_index], pairs_.before.partner[callee])) continue;
      const bolt::function& body = pairs_.before[callee];
      const std::uint32_t partner = pairs_.before.partner[callee];
      if (partner != no_index && pairs_.after.callers[partner].empty()) at.callees.push_back(0);
      if (&body == &olds.owner_of(at) || body.executions == 0 || body.blocks.empty() || site[0].count == 0)
        continue;
      inlined.push({static_cast<double>(site[0].count) * at.scale, index, callee});
    }
    make_set(at.callees);
  }

  const bolt_pairing<>& pairs_;
  const call_translator<>& calls_;
};

}  // namespace profcore::inline v1::stale::detail
