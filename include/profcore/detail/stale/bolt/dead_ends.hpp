#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/stale/bolt/graph.hpp"

namespace profcore::inline v1::stale::detail {

/// Whether a function of the C, C++ or Rust runtime never returns.
inline bool is_known_to_stop(std::string_view symbol) noexcept {
  constexpr std::string_view names[] = {
      "abort",         "exit",           "_exit",          "_Exit",           "longjmp",
      "_longjmp",      "siglongjmp",     "__longjmp_chk",  "__assert_fail",   "__cxa_throw",
      "__cxa_rethrow", "__cxa_bad_cast", "_Unwind_Resume", "_ZSt9terminatev", "__stack_chk_fail"};
  symbol = symbol.substr(0, symbol.find('@'));
  const auto holds = [&](std::string_view part) { return symbol.find(part) != std::string_view::npos; };
  return std::ranges::count(names, symbol) != 0 || holds("__throw_") || holds("4core9panicking");
}

/// The blocks of a build that only lead to a throw, an abort or an exit. llvm-bolt does not know which calls never
/// return, and gives them an edge to whatever follows. So this starts from the names of the runtime's functions.
template <class = void>
class dead_ends {
 public:
  explicit dead_ends(const bolt_build<>& in) : build_(in), goes_on_(in.functions.size()), stops_(goes_on_.size()) {
    const index_list callees_first = postorder(size_of(stops_), [&](std::uint32_t index, std::uint32_t nth) {
      return nth < in.callees[index].size() ? in.callees[index][nth] : no_index;
    });
    for (const std::uint32_t index : callees_first) {
      const bool can_stop = std::ranges::any_of(in.callees[index], [&](std::uint32_t i) { return stops_[i]; });
      const bool never_returns = can_stop && !chart(index);
      // The jump to a `.cold` part looks like a call, but is conditional.
      const std::string_view symbol = in.views[index].symbol;
      stops_[index] = (never_returns || is_known_to_stop(symbol)) && symbol.find(".cold") == std::string_view::npos;
    }
  }

  /// `block` is an index into the function's blocks.
  bool has(std::uint32_t function, std::uint32_t block) const noexcept {
    return block < goes_on_[function].size() && goes_on_[function][block] == 0;
  }

  /// Whether all that follows a block is a dead end, but it leaves the function by a conditional jump before that.
  bool leaves_before_one(std::uint32_t function, std::uint32_t block) const noexcept {
    return has(function, block + 1) && ends_in_conditional_jump(build_[function], block);
  }

 private:
  /// llvm-bolt lists such a jump as a call. On x86 it takes 2 or 6 bytes, and a call 5.
  static bool ends_in_conditional_jump(const bolt::function& in, std::uint32_t index) noexcept {
    const bolt::block& from = in.blocks[index];
    if (from.calls.empty() || from.calls.back().callee == 0 || from.successors.size() != 1 ||
        find_block(in, from.successors[0].block) != index + 1)
      return false;
    const auto size = static_cast<std::uint16_t>(block_hash{in.blocks[index + 1].hash}.offset() -
                                                 block_hash{from.hash}.offset() - from.calls.back().offset);
    return size == 2 || size == 6;
  }

  /// Returns whether the function can return.
  bool chart(std::uint32_t index) {
    const std::vector<bolt::block>& blocks = build_[index].blocks;
    graph<> body{std::vector<graph<>::node>(blocks.size()), {}};
    index_list& marks = goes_on_[index];
    for (std::uint32_t i = 0; i < blocks.size(); ++i) {
      const bool stops = std::ranges::any_of(blocks[i].calls, [&](const bolt::call& site) {
        const std::uint32_t callee = build_.index_of(site.callee);
        return callee != no_index && stops_[callee];
      });
      const bool may_return = blocks[i].successors.empty() || ends_in_conditional_jump(build_[index], i);
      marks.push_back(!stops && may_return ? 1 : 0);
      if (stops) continue;
      for (const bolt::successor& edge : blocks[i].successors)
        body.add_edge(i, find_block(build_[index], edge.block));
    }
    body.spread(marks, &graph<>::node::before);
    if (marks[0] != 0) return true;
    // It does its work in a loop, if anywhere.
    for (std::uint32_t i = 0; i < blocks.size(); ++i)
      marks[i] |= std::ranges::any_of(body.nodes[i].after, [&](std::uint32_t to) { return to <= i; }) ? 1U : 0U;
    body.spread(marks, &graph<>::node::before);
    return false;
  }

  const bolt_build<>& build_;
  std::vector<index_list> goes_on_;  // By function and block. Empty for a function that calls none that stops.
  std::vector<bool> stops_;          // By function.
};

}  // namespace profcore::inline v1::stale::detail
