#pragma once

// A function with its counts, and with what each arc is shown as.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/gcov_output/dialect.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

struct shown_arc {
  /// A step is the only way on from its block. gcov calls it unconditional.
  enum class role : std::uint8_t { branch, call, step };

  std::uint64_t count = 0;  ///< For a call, how often it returned.
  std::uint32_t from = 0, to = 0;
  role is = role::branch;
  bool falls_through = false, throws = false;
};

struct shown_block {
  std::uint64_t count = 0;
  std::uint64_t seen_true = 0, seen_false = 0;  ///< A bit for each condition.
  std::uint32_t conditions = 0;
  slice arcs = {};
  bool is_exceptional = false;
  bool only_follows_call = false;  ///< gcov shows it as a part of the call's block.

  std::uint32_t covered_outcomes() const noexcept {
    return static_cast<std::uint32_t>(std::popcount(seen_true) + std::popcount(seen_false));
  }
};

/// It outlives the unit's files.
struct graph {
  std::string symbol;
  std::uint32_t source = 0;
  source_range range = {};
  std::uint64_t returns = 0;
  std::uint32_t executed_blocks = 0, inner_blocks = 0;
  bool has_prime_paths = false;
  bool had_negative_count = false;  ///< It is 0 now.
  std::vector<shown_block> blocks;
  std::vector<shown_arc> arcs;
  std::vector<counted_line> lines;
  std::vector<line_member> members;

  std::uint64_t calls() const noexcept { return blocks[0].count; }
};

/// Making the next graph reuses its memory.
template <class = void>
class graph_maker {
 public:
  result<graph> make(const notes& unit, const function_note& function, const function_counters& counters,
                     const dialect& style) {
    if (!flow_.solve(unit, function, counters.arcs)) {
      return fail(errc::malformed, at_offset(function.offset),
                  {"the counts of ", quoted{function.name}, " do not follow from its counters"});
    }
    if (style.is_llvm && std::ranges::any_of(flow_.arc_counts, is_negative)) solve_without_signs(function);
    if (style.is_early_llvm()) count_dead_ends();
    counter_.count(unit, function, flow_, style.rule());
    graph made;
    made.symbol = function.name;
    made.source = function.source, made.range = function.range;
    made.has_prime_paths = function.prime_paths != 0;
    made.lines = counter_.lines, made.members = counter_.members;
    for (const counted_line& line : made.lines) {
      // Only GCC 8 and later record where a function ends.
      if (!style.is_gcc_from(8) && line.source == function.source)
        made.range.end.line = std::max(made.range.end.line, line.number);
    }
    made.range.end.line = std::max(made.range.begin.line, made.range.end.line);
    if (style.is_gcc_before(8) && style.options->all_blocks) place_exit(function, made);
    if (style.is_llvm) show_repeats(made);
    add_blocks(function, style, made);
    add_decisions(function.decisions.of(unit.decisions), counters.conditions, made);
    return made;
  }

 private:
  void add_blocks(const function_note& function, const dialect& style, graph& made) {
    made.blocks.resize(function.blocks);
    made.arcs.reserve(flow_.arcs.size());
    entries_.assign(function.blocks, 0);
    for (const arc& each : flow_.arcs) ++entries_[each.to];
    // gcov leaves out the last block, which it takes for the exit.
    const std::uint32_t last = style.is_llvm ? function.exit : function.blocks - 1;
    for (std::uint32_t i = 0; i < function.blocks; ++i) {
      shown_block& block = made.blocks[i];
      block.count = at_least_zero(flow_.block_counts[i]);
      block.arcs = flow_.arcs_from(i);
      block.is_exceptional = flow_.is_exceptional(i);
      add_arcs(i, function.exit, style, made);
      std::span own = std::span(made.arcs).subspan(block.arcs.first);
      if (style.is_early_llvm())
        stable_sort_by(own, [](const shown_arc& a, const shown_arc& b) { return a.to < b.to; });
      const bool is_inner = style.is_early_llvm() ? block.arcs.first != block.arcs.end : i != 0 && i != last;
      if (is_inner && block.count != 0) ++made.executed_blocks;
    }
    made.inner_blocks = function.blocks - (style.is_early_llvm() ? 1 : 2);
  }

  void add_arcs(std::uint32_t block, std::uint32_t exit, const dialect& style, graph& made) const {
    using role = shown_arc::role;
    const auto [first, end] = flow_.arcs_from(block);
    const auto is_fake = [&](const arc& each) { return each.is(arc::fake) && !style.is_llvm; };
    const auto fakes =
        static_cast<std::uint32_t>(std::ranges::count_if(flow_.arcs.subspan(first, end - first), is_fake));
    for (std::uint32_t i = first; i < end; ++i) {
      const arc& each = flow_.arcs[i];
      const role is = is_fake(each) ? (block == 0 ? role::branch : role::call)
                                    : (end - first - fakes == 1 ? role::step : role::branch);
      const std::uint64_t count =
          is == role::call ? flow_.block_counts[block] - flow_.arc_counts[i] : flow_.arc_counts[i];
      made.had_negative_count = made.had_negative_count || is_negative(count);
      made.arcs.push_back({at_least_zero(count), block, each.to, is, !style.is_llvm && each.is(arc::falls_through),
                           !style.is_llvm && each.is(arc::throws)});
      if (each.to == exit && !is_fake(each)) made.returns += at_least_zero(count);
      if (is == role::step && fakes != 0 && block != 0 && each.is(arc::falls_through) && entries_[each.to] == 1)
        made.blocks[each.to].only_follows_call = true;
    }
  }

  /// gcov 7 shows the exit, which lists no line, under the function's first.
  void place_exit(const function_note& function, graph& made) const {
    const auto line = std::ranges::find_if(made.lines, [&](const counted_line& each) {
      return each.source == function.source && each.number == function.range.begin.line;
    });
    if (line == made.lines.end() || function.exit + 1 == function.blocks) return;
    const auto first = static_cast<std::uint32_t>(made.members.size());
    made.members.push_back({function.exit, true});
    line->entered += flow_.block_counts[function.exit];
    for (const line_member& each : line->members.of(counter_.members)) {
      made.members.push_back(each);
      for (auto [i, end] = flow_.arcs_from(each.block); i < end; ++i)
        line->entered -= flow_.arcs[i].to == function.exit ? flow_.arc_counts[i] : 0;
    }
    line->members = {first, static_cast<std::uint32_t>(made.members.size())};
  }

  /// LLVM shows a block under its last line as often as it lists that line.
  static void show_repeats(graph& made) {
    for (const counted_line& line : made.lines) {
      const std::span own = std::span(made.members).first(line.members.end).subspan(line.members.first);
      for (auto first = own.begin(); first != own.end();) {
        const auto end =
            std::find_if(first, own.end(), [&](const line_member& each) { return each.block != first->block; });
        const bool is_last = std::any_of(first, end, [](const line_member& each) { return each.shows_branches; });
        for (; first != end; ++first) first->shows_branches = is_last;
      }
    }
  }

  /// Where every arc has a counter, a block that nothing leaves counts what enters it.
  void count_dead_ends() {
    const auto is_dead_end = [this](std::uint32_t block) {
      return flow_.arcs_from(block).first == flow_.arcs_from(block).end;
    };
    for (const arc& each : flow_.arcs) {
      if (is_dead_end(each.to)) flow_.block_counts[each.to] = 0;
    }
    for (std::size_t i = 0; i < flow_.arcs.size(); ++i) {
      if (is_dead_end(flow_.arcs[i].to)) flow_.block_counts[flow_.arcs[i].to] += flow_.arc_counts[i];
    }
  }

  static void add_decisions(std::span<const decision_note> decisions, const counter_record& masks, graph& made) {
    for (std::uint32_t i = 0; i < decisions.size(); ++i) {
      if (decisions[i].conditions == 0) continue;
      shown_block& block = made.blocks[decisions[i].block];
      const std::uint64_t all = ~std::uint64_t{0} >> (64 - decisions[i].conditions);
      block.conditions = decisions[i].conditions;
      block.seen_true = masks[2 * i] & all, block.seen_false = masks[2 * i + 1] & all;
    }
  }

  /// Clang's counters don't balance after `exit` or `longjmp`. LLVM then drops the sign of each arc of the tree as
  /// it finds it, on its way from the leaves to the entry.
  void solve_without_signs(const function_note& function) {
    std::vector<arc> arcs(flow_.arcs.begin(), flow_.arcs.end());
    arcs.push_back({function.exit, 0, arc::on_tree, no_index});
    std::vector<std::uint64_t> surplus(function.blocks);
    std::vector<std::uint32_t> unknown(function.blocks), last(function.blocks);  // As in `flow`.
    const auto settle = [&](std::uint32_t i) {
      surplus[arcs[i].from] -= flow_.arc_counts[i], surplus[arcs[i].to] += flow_.arc_counts[i];
    };
    for (std::uint32_t i = 0; i < arcs.size(); ++i) {
      if (arcs[i].counter != no_index) {
        settle(i);
      } else {
        for (const std::uint32_t end : {arcs[i].from, arcs[i].to}) ++unknown[end], last[end] ^= i;
      }
    }
    for (std::uint32_t block = 1; block < function.blocks; ++block) {
      for (std::uint32_t leaf = block; leaf != 0 && unknown[leaf] == 1;) {
        const std::uint32_t i = last[leaf];
        flow_.arc_counts[i] = is_negative(surplus[leaf]) ? 0 - surplus[leaf] : surplus[leaf];
        settle(i);
        for (const std::uint32_t end : {arcs[i].from, arcs[i].to}) --unknown[end], last[end] ^= i;
        leaf = arcs[i].from == leaf ? arcs[i].to : arcs[i].from;
      }
    }
    flow_.block_counts.assign(function.blocks, 0);
    for (std::size_t i = 0; i < flow_.arcs.size(); ++i) flow_.block_counts[arcs[i].from] += flow_.arc_counts[i];
  }

  flow<> flow_;
  line_counter<> counter_;
  std::vector<std::uint32_t> entries_;  // By block: how many arcs lead there.
};

}  // namespace profcore::inline v1::coverage::detail::gcov
