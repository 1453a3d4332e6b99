#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/coverage/source/gcov/data.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

/// Counts are differences of counters, and wrap around. One with its top bit set is negative, as after a race.
constexpr bool is_negative(std::uint64_t count) noexcept { return count >> 63 != 0; }
constexpr std::uint64_t at_least_zero(std::uint64_t count) noexcept { return is_negative(count) ? 0 : count; }

/// How often each arc and block of one function ran. Solving the next function reuses its memory.
template <class = void>
class flow {
 public:
  std::span<const arc> arcs;
  std::vector<std::uint64_t> arc_counts, block_counts;
  bool has_run = false;

  /// False if the arcs without a counter are no tree.
  bool solve(const notes& unit, const function_note& function, const counter_record& counters) {
    arcs = function.arcs.of(unit.arcs);
    first_arcs_.assign(function.blocks + 1, 0);
    arc_counts.assign(arcs.size() + 1, 0);
    block_counts.assign(function.blocks, 0);
    has_run = false;
    for (std::uint32_t i = 0; i < arcs.size(); ++i) {
      ++first_arcs_[arcs[i].from + 1];
      if (arcs[i].counter != no_index) has_run |= (arc_counts[i] = counters[arcs[i].counter]) != 0;
    }
    for (std::uint32_t block = 0; block < function.blocks; ++block) first_arcs_[block + 1] += first_arcs_[block];
    find_exceptional(function);
    if (!has_run) return true;
    if (!solve_tree(function)) return false;
    for (std::uint32_t i = 0; i < arcs.size(); ++i) {
      block_counts[arcs[i].from] += arc_counts[i];
      if (arcs[i].to == function.exit) block_counts[function.exit] += arc_counts[i];
    }
    return true;
  }

  /// The indices of the arcs that leave a block.
  slice arcs_from(std::uint32_t block) const noexcept { return {first_arcs_[block], first_arcs_[block + 1]}; }

  /// Whether only an exception leads to a block.
  bool is_exceptional(std::uint32_t block) const noexcept { return !is_plain_.empty() && is_plain_[block] == 0; }

 private:
  /// A block, as the leaves of the tree are taken off one by one.
  struct balance {
    std::uint64_t surplus = 0;  // What is known to enter, less what is known to leave.
    std::uint32_t unknown = 0;  // How many of its arcs are.
    std::uint32_t which = 0;    // Their indices, XORed, which names the last.
  };

  bool solve_tree(const function_note& function) {
    const auto way_back = static_cast<std::uint32_t>(arcs.size());
    const auto arc_at = [&](std::uint32_t i) {
      return i == way_back ? arc{function.exit, 0, arc::on_tree, no_index} : arcs[i];
    };
    balances_.assign(function.blocks, {});
    std::size_t unknown = 0;
    for (std::uint32_t i = 0; i <= way_back; ++i) {
      const arc each = arc_at(i);
      balance &from = balances_[each.from], &to = balances_[each.to];
      from.surplus -= arc_counts[i], to.surplus += arc_counts[i];
      if (each.counter == no_index) ++unknown, ++from.unknown, ++to.unknown, from.which ^= i, to.which ^= i;
    }
    for (std::uint32_t block = 0; block < function.blocks; ++block) {
      for (std::uint32_t leaf = block; balances_[leaf].unknown == 1; --unknown) {
        const balance solved = std::exchange(balances_[leaf], {});
        const arc last = arc_at(solved.which);
        arc_counts[solved.which] = last.from == leaf ? solved.surplus : 0 - solved.surplus;
        balance& other = balances_[leaf = last.from == leaf ? last.to : last.from];
        other.surplus += solved.surplus, --other.unknown, other.which ^= solved.which;
      }
    }
    return unknown == 0;
  }

  void find_exceptional(const function_note& function) {
    is_plain_.assign(function.has_throws ? function.blocks : 0, 0);
    if (!function.has_throws) return;
    is_plain_[0] = 1;
    for (waiting_.assign(1, 0); !waiting_.empty();) {
      const slice out = arcs_from(waiting_.back());
      waiting_.pop_back();
      for (const arc& each : arcs.subspan(out.first, out.end - out.first)) {
        if (!each.is(arc::fake | arc::throws) && std::exchange(is_plain_[each.to], 1U) == 0)
          waiting_.push_back(each.to);
      }
    }
  }

  std::vector<std::uint32_t> first_arcs_, is_plain_, waiting_;
  std::vector<balance> balances_;
};

}  // namespace profcore::inline v1::coverage::detail::gcov
