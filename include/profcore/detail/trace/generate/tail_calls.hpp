#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/detail/trace/count/counter_builder.hpp"

namespace profcore::inline v1::trace::detail {

/// A tail call leaves no frame. Where a call site cannot have reached the next frame's function directly, and the
/// sampled tail calls offer exactly one way there, that way is put back.
template <class = void>
class tail_call_graph {
 public:
  tail_call_graph(code_ref code, std::uint32_t longest_chain) noexcept : code_(code), longest_(longest_chain) {}

  result<void> add(const branch_count& taken) {
    const instruction* const from = code_.instruction_at(taken.from);
    if (from == nullptr || !seen_.insert({taken.from, taken.to}).is_new) return {};
    const bool is_call = from->kind == instruction_kind::call, is_direct = from->kind == instruction_kind::jump;
    if (!is_call && !is_direct && from->kind != instruction_kind::indirect_jump) return {};
    const result<place> source = place_of(taken.from), target = place_of(taken.to);
    if (!source || !target) return (source ? target : source).error();
    if (source->function == no_index || target->function == no_index) return {};
    if (!is_call && (is_direct ? source->function == target->function : source->begin == target->begin)) return {};
    if (!edges_.insert({taken.from, target->function}).is_new) return {};
    (is_call ? calls_[taken.from] : jumps_[source->function]).push_back({taken.from, target->function});
    return {};
  }

  /// Appends the tail calls between the call at `call` and the function that holds `reached`.
  result<void> append_between(std::uint64_t call, std::uint64_t reached, std::vector<std::uint64_t>& sites) {
    const std::vector<edge>* const callees = calls_.find(call);
    if (callees == nullptr) return {};
    const result<place> goal = place_of(reached);
    if (!goal) return goal.error();
    if (goal->function == no_index || edges_.find({call, goal->function}) != nullptr) return {};
    const route first = choose(*callees, goal->function, 0);
    for (route next = first; first.ways == 1 && next.by.function != goal->function;) {
      next = *routes_.find(join_halves(next.by.function, goal->function));
      sites.push_back(next.by.site);
    }
    return {};
  }

 private:
  struct place {
    std::uint32_t function = no_index;
    std::uint64_t begin = 0;
  };
  struct edge {
    std::uint64_t site = 0;
    std::uint32_t function = no_index;
  };
  struct route {
    std::uint32_t ways = 0;  // Counting stops beyond 1.
    edge by = {};
  };

  result<place> place_of(std::uint64_t address) {
    if (const place* const known = places_.find(address)) return *known;
    const result<function_range> range = code_.function_at(address);
    if (!range) return range.error();
    return places_[address] = range->name.empty() ? place{} : place{functions_.intern(range->name), range->begin};
  }

  route choose(const std::vector<edge>& edges, std::uint32_t goal, std::uint32_t depth) {
    route found;
    for (const edge& each : edges) {
      const std::uint32_t ways = ways_from(each.function, goal, depth);
      if (ways != 0) found = {found.ways + ways, each};
      if (found.ways > 1) break;
    }
    return found;
  }

  std::uint32_t ways_from(std::uint32_t function, std::uint32_t goal, std::uint32_t depth) {
    if (function == goal) return 1;
    const std::uint64_t key = join_halves(function, goal);
    if (const route* const known = routes_.find(key)) return known->ways;
    const std::vector<edge>* const jumps = jumps_.find(function);
    if (jumps == nullptr || depth == longest_) return 0;
    routes_[key] = {};  // A cycle that comes back here adds no way.
    const route found = choose(*jumps, goal, depth + 1);
    return (routes_[key] = found).ways;
  }

  code_ref code_;
  std::uint32_t longest_;
  string_pool functions_;
  table<std::uint64_t, place> places_;
  table<word_pair, bool> seen_, edges_;
  table<std::uint64_t, std::vector<edge>> calls_;  // By call site.
  table<std::uint32_t, std::vector<edge>> jumps_;  // By function.
  table<std::uint64_t, route> routes_;             // By function and goal.
};

}  // namespace profcore::inline v1::trace::detail
