#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

struct weighted_call {
  std::uint32_t caller = 0, callee = 0;
  std::uint64_t weight = 0;
};

/// Orders functions so that callers come before their callees. Within a cycle, the heaviest calls have their way.
/// Ties fall as they do in llvm-profgen if functions are numbered by name.
template <class = void>
class call_order {
 public:
  /// `calls` are sorted by caller, then callee.
  static std::vector<std::uint32_t> of(std::uint32_t functions, std::span<const weighted_call> calls) {
    call_order graph(functions, calls);
    for (std::uint32_t function = 0; function < functions; ++function) {
      if (graph.nodes_[function].entered == 0) graph.explore(function);
    }
    std::reverse(graph.order_.begin(), graph.order_.end());
    return std::move(graph.order_);
  }

 private:
  static constexpr std::uint32_t finished = no_index;

  struct node {
    std::span<const weighted_call> calls;
    std::size_t followed = 0;
    std::uint32_t entered = 0, earliest = 0;  // Tarjan's numbers.
    std::uint32_t cycle = no_index, group = 0, callers_left = 0;
  };

  call_order(std::uint32_t functions, std::span<const weighted_call> calls)
      : calls_(calls), nodes_(functions), is_kept_(calls.size()) {
    for (std::size_t begin = 0, end = 1; end <= calls.size(); ++end) {
      if (end < calls.size() && calls[end].caller == calls[begin].caller) continue;
      nodes_[calls[begin].caller].calls = calls.subspan(begin, end - begin);
      begin = end;
    }
  }

  /// Tarjan's algorithm, which ends each cycle after all those that it calls.
  void explore(std::uint32_t start) {
    std::vector<std::uint32_t> path, open;
    const auto enter = [&](std::uint32_t function) {
      nodes_[function].entered = nodes_[function].earliest = ++clock_;
      path.push_back(function);
      open.push_back(function);
    };
    for (enter(start); !path.empty();) {
      const std::uint32_t function = path.back();
      node& here = nodes_[function];
      if (here.followed < here.calls.size()) {
        const std::uint32_t callee = here.calls[here.followed++].callee;
        if (nodes_[callee].entered == 0) {
          enter(callee);
        } else {
          here.earliest = std::min(here.earliest, nodes_[callee].entered);
        }
        continue;
      }
      path.pop_back();
      if (!path.empty()) nodes_[path.back()].earliest = std::min(nodes_[path.back()].earliest, here.earliest);
      if (here.earliest != here.entered) continue;
      const auto members = std::find(open.rbegin(), open.rend(), function) + 1;
      add_cycle({open.rbegin(), members});
      open.erase(members.base(), open.end());
    }
  }

  /// Appends the members, callees first by the calls of a spanning tree of the greatest weight.
  void add_cycle(const std::vector<std::uint32_t>& members) {
    for (const std::uint32_t member : members)
      nodes_[member] = {nodes_[member].calls, 0, finished, finished, members[0], member};
    if (members.size() == 1) return order_.push_back(members[0]);
    std::vector<const weighted_call*> inside;
    for (const std::uint32_t member : members) {
      for (const weighted_call& call : nodes_[member].calls) {
        if (nodes_[call.callee].cycle == members[0]) inside.push_back(&call);
      }
    }
    std::stable_sort(inside.begin(), inside.end(),
                     [](const weighted_call* a, const weighted_call* b) { return a->weight > b->weight; });
    for (const weighted_call* call : inside) {
      const std::uint32_t from = group_of(call->caller), to = group_of(call->callee);
      if (from == to) continue;
      nodes_[from].group = to;
      is_kept_[index_of(*call)] = true;
      ++nodes_[call->callee].callers_left;
    }
    const std::size_t first = order_.size();
    for (const weighted_call* call : inside) {
      node& caller = nodes_[call->caller];
      if (caller.callers_left == 0 && std::exchange(caller.followed, 1) == 0) order_.push_back(call->caller);
    }
    for (std::size_t next = first; next < order_.size(); ++next) {
      for (const weighted_call& call : nodes_[order_[next]].calls) {
        if (is_kept_[index_of(call)] && --nodes_[call.callee].callers_left == 0) order_.push_back(call.callee);
      }
    }
    std::reverse(order_.begin() + static_cast<std::ptrdiff_t>(first), order_.end());
  }

  std::size_t index_of(const weighted_call& call) const noexcept {
    return static_cast<std::size_t>(&call - calls_.data());
  }

  std::uint32_t group_of(std::uint32_t member) noexcept {
    while (nodes_[member].group != member) member = nodes_[member].group = nodes_[nodes_[member].group].group;
    return member;
  }

  std::span<const weighted_call> calls_;
  std::vector<node> nodes_;
  std::vector<bool> is_kept_;  // Of each call: it is in its cycle's spanning tree.
  std::vector<std::uint32_t> order_;
  std::uint32_t clock_ = 0;
};

}  // namespace profcore::inline v1::trace::detail
