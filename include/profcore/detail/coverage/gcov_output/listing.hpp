#pragma once

// The functions of some units, arranged by source and line, with the figures of the summary.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/gcov_output/graph.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

struct figures {
  struct share {
    std::uint64_t part = 0, whole = 0;

    void add(bool is_part) noexcept { part += is_part ? 1 : 0, ++whole; }
  };

  share lines, branches, taken, calls, outcomes;

  void add_arc(const shown_arc& way, bool is_reached) noexcept {
    if (way.is == shown_arc::role::call) calls.add(is_reached);
    if (way.is == shown_arc::role::branch) branches.add(is_reached), taken.add(way.count != 0);
  }

  void add_block(const graph& function, const shown_block& block, bool is_reached) noexcept {
    for (const shown_arc& each : block.arcs.of(function.arcs)) add_arc(each, is_reached);
    outcomes.part += block.covered_outcomes(), outcomes.whole += std::uint64_t{2} * block.conditions;
  }
};

/// A block whose arcs are shown under a line.
struct placed_block {
  const graph* function;
  std::uint32_t number;

  const shown_block& block() const noexcept { return function->blocks[number]; }
  std::span<const shown_arc> arcs() const noexcept { return block().arcs.of(function->arcs); }
};

struct shown_line {
  std::uint64_t count = 0;
  std::uint64_t listed = 0, entered = 0;  ///< The sums of those of `counted_line`.
  bool has_members = false, has_unexecuted = false, is_exceptional = true;
  std::vector<placed_block> blocks;
};

using shown_lines = std::map<std::uint32_t, shown_line>;

struct shown_function : graph {
  explicit shown_function(graph&& counted) noexcept : graph(std::move(counted)) {}

  bool is_grouped = false;  ///< Another starts on its line, and so it has its own copy of the lines in its span.
  shown_lines own_lines;
  figures totals;
};

struct shown_source {
  std::string path;   ///< As the notes have it, but tidied.
  std::string name;   ///< That, less the prefix.
  std::string place;  ///< Where the compiler found it, if that may be elsewhere.
  std::string notes_path;
  std::vector<shown_function*> functions;                        ///< By line, and then by column.
  std::map<std::uint32_t, std::vector<shown_function*>> starts;  ///< The same, for each line.
  shown_lines lines;
  std::uint32_t last_line = 0;
  std::uint64_t largest_count = 0;
  figures totals;
};

template <class = void>
class listing {
 public:
  dialect style;
  std::string input, notes_path, data_path;  ///< Of the last unit. There may be no data.
  std::string directory;
  std::uint64_t units = 0, runs = 0, programs = 0;
  std::deque<shown_function> functions;
  std::vector<shown_source> sources;

  /// Follows the last unit.
  void arrange() {
    for (shown_function& each : functions) {
      shown_source& source = sources[each.source];
      source.functions.push_back(&each);
      if (style.is_gcc_from(15)) source.last_line = std::max(source.last_line, each.range.end.line);
    }
    for (shown_source& each : sources) order(each);
    for (shown_function& each : functions) add_lines(each);
    for (shown_source& each : sources) count(each);
  }

 private:
  void order(shown_source& source) const {
    const std::vector<shown_function*> noted = source.functions;
    sort_by_start(source.functions);
    const bool follows_sorted = style.kind() == dialect::file_kind::intermediate;
    for (shown_function* each : follows_sorted ? source.functions : noted)
      source.starts[each->range.begin.line].push_back(each);

    for (auto& [line, group] : source.starts) {
      sort_by_start(group);
      for (shown_function* each : group) each->is_grouped = style.is_gcc_from(8) && group.size() > 1;
    }
  }

  /// Instantiations start at one place. gcov leaves their order to libstdc++'s `std::sort`, which is stable for up
  /// to 16 items.
  void sort_by_start(std::vector<shown_function*>& some) const {
    const auto less = [](const graph* a, const graph* b) { return a->range.begin < b->range.begin; };
    style.is_gcc_from(8) && some.size() > 16 ? std::sort(some.begin(), some.end(), less)
                                             : stable_sort_by(some, less);
  }

  void add_lines(shown_function& function) {
    const bool counts_own_lines = style.is_early_llvm() || (style.is_llvm && !style.is_llvm_before(17));
    const bool counts_shown_blocks =
        style.is_early_llvm() || (style.is_gcc_before(8) && !style.options->all_blocks);
    for (const counted_line& each : function.lines) {
      shown_source& source = sources[each.source];
      source.last_line = std::max(source.last_line, each.number);
      const bool is_own = function.is_grouped && each.source == function.source &&
                          each.number >= function.range.begin.line && each.number <= function.range.end.line;
      const auto [place, is_new] = (is_own ? function.own_lines : source.lines).try_emplace(each.number);
      shown_line& line = place->second;
      if (counts_own_lines) {
        if (each.source == function.source || style.is_early_llvm()) function.totals.lines.add(each.listed != 0);
      } else if (!is_own || style.is_gcc_from(13)) {
        // A line counts for the first function that has it, and as executed for the first that ran it.
        function.totals.lines.whole += is_new ? 1 : 0;
        function.totals.lines.part += line.listed == 0 && each.listed != 0 ? 1 : 0;
      }
      line.listed += each.listed, line.entered += each.entered;
      line.has_members = line.has_members || each.has_members();
      line.has_unexecuted = line.has_unexecuted || each.has_unexecuted;
      line.is_exceptional = line.is_exceptional && each.is_exceptional && !style.is_llvm;
      for (const line_member& member : each.members.of(function.members)) {
        if (!member.shows_branches) continue;
        const shown_block& block = line.blocks.emplace_back(placed_block{&function, member.block}).block();
        if (counts_shown_blocks) function.totals.add_block(function, block, block.count != 0);
      }
    }
    if (counts_entering_arcs()) add_entering_arcs(function);
    if (!style.is_gcc_from(15)) return;
    for (const shown_block& each : function.blocks) function.totals.add_block(function, each, each.count != 0);
  }

  /// When gcov 7 shows blocks, a file's summary is of the arcs that enter them.
  bool counts_entering_arcs() const noexcept { return style.is_gcc_before(8) && style.options->all_blocks; }

  void add_entering_arcs(const graph& function) {
    std::vector<std::uint32_t> source_of(function.blocks.size(), no_index);
    for (const counted_line& line : function.lines) {
      for (const line_member& each : line.members.of(function.members)) source_of[each.block] = line.source;
    }
    for (const shown_arc& each : function.arcs) {
      if (source_of[each.to] != no_index)
        sources[source_of[each.to]].totals.add_arc(each, function.blocks[each.from].count != 0);
    }
  }

  void count(shown_source& source) const {
    figures unused;
    count_lines(source.lines, source, source.totals);
    for (const auto& [start, group] : source.starts) {
      for (shown_function* each : group) {
        count_lines(each->own_lines, source, style.is_gcc_from(13) ? source.totals : unused);
        if (style.kind() == dialect::file_kind::text) add_to_source(each->own_lines, source);
      }
    }
  }

  void count_lines(shown_lines& lines, shown_source& source, figures& totals) const {
    // gcov 7 sums the blocks, unless it is asked to show them.
    const bool sums_blocks = style.is_gcc_before(8) && !style.options->all_blocks;
    const bool asks_line = style.is_llvm && !style.is_early_llvm();
    for (auto& [number, line] : lines) {
      line.count = at_least_zero(line.has_members && !sums_blocks ? line.entered : line.listed);
      if (line.has_members) source.largest_count = std::max(source.largest_count, line.count);
      totals.lines.add(line.count != 0);
      if (counts_entering_arcs()) continue;
      for (const placed_block& each : line.blocks)
        totals.add_block(*each.function, each.block(), (asks_line ? line.count : each.block().count) != 0);
    }
  }

  static void add_to_source(const shown_lines& own_lines, shown_source& source) {
    for (const auto& [number, own] : own_lines) {
      const auto [place, is_new] = source.lines.try_emplace(number);
      shown_line& sum = place->second;
      source.totals.lines.whole += is_new ? 1 : 0;
      source.totals.lines.part += sum.count == 0 && own.count != 0 ? 1 : 0;
      sum.count = saturating_add(sum.count, own.count);
      sum.has_unexecuted = sum.has_unexecuted || own.has_unexecuted;
      sum.is_exceptional = sum.is_exceptional && own.is_exceptional;
    }
  }
};

/// Calls `visit(number, line, function)` in the order of the formats for programs: a group's own lines come where
/// it starts. For another line the function is gcov's guess from where functions start and end, and may be null.
template <class Visit>
void for_each_line(const shown_source& source, const dialect& style, Visit visit) {
  std::vector<const graph*> open;
  auto start = source.starts.begin();
  auto line = source.lines.begin();
  for (std::uint32_t number = 0; start != source.starts.end() || line != source.lines.end();) {
    const std::uint32_t next_start = start == source.starts.end() ? no_index : start->first;
    const std::uint32_t next_line = line == source.lines.end() ? no_index : line->first;
    std::uint32_t passed = std::exchange(number, std::min(next_start, next_line));
    // From release 11, a line closes the innermost function if that ends there. One that misses its line stays
    // open.
    for (; !style.is_gcc_before(11) && !open.empty(); open.pop_back()) {
      const std::uint32_t end = open.back()->range.end.line;
      if (end < passed || end >= number) break;
      passed = end + 1;
    }
    if (number == next_start) {
      for (const shown_function* each : (start++)->second) {
        if (!each->is_grouped) open.push_back(each);
        for (const auto& [own_number, own] : each->own_lines) visit(own_number, own, each);
      }
    }
    if (number == next_line) visit(number, (line++)->second, open.empty() ? nullptr : open.back());
  }
}

}  // namespace profcore::inline v1::coverage::detail::gcov
