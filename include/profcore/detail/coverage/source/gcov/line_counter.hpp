#pragma once

// From the counts of a function's arcs to those of its lines.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/coverage/source/gcov/flow.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

/// To which of the lines that it lists a block belongs.
enum class line_rule : std::uint8_t {
  last_so_far,     ///< gcov 7: to its last, or if it has none, to that of the block before.
  highest_of_run,  ///< Later releases.
  every_line,      ///< `llvm-cov gcov`.
};

inline line_rule rule_for(const notes& unit) noexcept {
  return unit.is_clang         ? line_rule::every_line
         : unit.head.major < 8 ? line_rule::last_so_far
                               : line_rule::highest_of_run;
}

/// A block that belongs to a line. It can do so twice, and then counts twice, as in the compilers' own tools.
struct line_member {
  std::uint32_t block;
  bool shows_branches;
};

/// One function's part in a line.
struct counted_line {
  std::uint32_t source = 0, number = 0;
  std::uint64_t listed = 0;   ///< The sum of the blocks that list it.
  std::uint64_t entered = 0;  ///< How often its members were entered from other blocks, or went round in a loop.
  slice members = {};
  bool has_unexecuted = false, is_exceptional = true;

  bool has_members() const noexcept { return members.first != members.end; }
};

/// Counting the next function reuses its memory.
template <class = void>
class line_counter {
 public:
  std::vector<counted_line> lines;  ///< By source and number.
  std::vector<line_member> members;

  void count(const notes& unit, const function_note& function, const flow<>& counts, line_rule rule) {
    lines.clear(), members.clear();
    list_mentions(function.lines.of(unit.lines), function, rule);
    if (!std::is_sorted(mentions_.begin(), mentions_.end())) std::sort(mentions_.begin(), mentions_.end());
    if (counts.has_run) prepare(counts);
    for (std::size_t next = 0; next < mentions_.size();) {
      const std::uint64_t key = mentions_[next].line;
      counted_line line{static_cast<std::uint32_t>(key >> 32), static_cast<std::uint32_t>(key)};
      line.members.first = static_cast<std::uint32_t>(members.size());
      for (; next < mentions_.size() && mentions_[next].line == key; ++next) add(mentions_[next], counts, line);
      line.members.end = static_cast<std::uint32_t>(members.size());
      if (counts.has_run && line.has_members()) line.entered = entries_and_loops(line.members.of(members), counts);
      lines.push_back(line);
    }
  }

 private:
  struct mention {
    enum role : std::uint32_t { lists = 1, belongs = 2, shows_branches = 4 };

    std::uint64_t line;  // With its source.
    std::uint32_t block, roles;

    bool operator<(const mention& other) const noexcept {
      return line != other.line ? line < other.line : block < other.block;
    }
  };

  /// A block in the search for loops.
  struct mark {
    std::uint32_t line = no_index;  // The index of the last that it belonged to.
    std::uint32_t times = 0;        // How often.
    std::uint32_t next_arc = 0;
    std::uint32_t depth = no_index;  // On the path.
  };

  void list_mentions(std::span<const listed_line> listed, const function_note& function, line_rule rule) {
    constexpr std::uint32_t owner = mention::belongs | mention::shows_branches;
    mentions_.clear();
    std::size_t chosen = no_index;  // The mention that the run at hand belongs to, or else the run before.
    bool starts_run = true;
    for (std::size_t i = 0; i < listed.size(); ++i) {
      const auto [block, source, number] = listed[i];
      const bool ends_block = i + 1 == listed.size() || listed[i + 1].block != block;
      if (number != 0) {
        const std::uint64_t line = std::uint64_t{source} << 32 | number;
        if (std::exchange(starts_run, false) || rule != line_rule::highest_of_run || line > mentions_[chosen].line)
          chosen = mentions_.size();
        mentions_.push_back(
            {line, block, rule == line_rule::every_line ? mention::lists | mention::belongs : mention::lists});
      }
      if (!ends_block && (rule != line_rule::highest_of_run || listed[i + 1].number != 0)) continue;
      starts_run = true;
      if (chosen == no_index) continue;
      // gcov takes the last block for the exit, as it was before GCC 4.8.
      const auto is_inner = [&](std::uint32_t each) { return each != 0 && each + 1 != function.blocks; };
      if (rule == line_rule::every_line || (is_inner(block) && (mentions_[chosen].roles & owner) == 0)) {
        mentions_[chosen].roles |= owner;
      } else if (is_inner(block)) {
        mentions_.push_back({mentions_[chosen].line, block, owner});
      }
      if (rule == line_rule::last_so_far) {
        const std::uint32_t next = i + 1 == listed.size() ? function.blocks : listed[i + 1].block;
        for (std::uint32_t bare = block + 1; bare < next && mentions_.size() < listed.size() + function.blocks;
             ++bare) {
          if (is_inner(bare)) mentions_.push_back({mentions_[chosen].line, bare, owner});
        }
      }
      if (ends_block) chosen = no_index;
    }
  }

  void add(const mention& each, const flow<>& counts, counted_line& line) {
    if ((each.roles & mention::belongs) != 0)
      members.push_back({each.block, (each.roles & mention::shows_branches) != 0});
    if ((each.roles & mention::lists) == 0) return;
    line.listed += counts.block_counts[each.block];
    if (counts.is_exceptional(each.block)) return;
    line.is_exceptional = false;
    line.has_unexecuted = line.has_unexecuted || counts.block_counts[each.block] == 0;
  }

  std::uint64_t entries_and_loops(std::span<const line_member> own, const flow<>& counts) {
    const auto line = static_cast<std::uint32_t>(lines.size());
    std::uint64_t total = 0;
    for (const line_member& each : own) {
      mark& seen = marks_[each.block];
      if (seen.line != line) seen = {line, 0, counts.arcs_from(each.block).first};
      ++seen.times;
      total += inflows_[each.block];
    }
    bool may_loop = false;
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (i != 0 && own[i].block == own[i - 1].block) continue;
      const slice out = counts.arcs_from(own[i].block);
      for (std::uint32_t index = out.first; index < out.end; ++index) {
        const mark& target = marks_[counts.arcs[index].to];
        left_[index] = target.line == line ? at_least_zero(counts.arc_counts[index]) : 0;
        if (target.line == line) total -= counts.arc_counts[index] * target.times;
        may_loop = may_loop || (left_[index] != 0 && counts.arcs[index].to <= own[i].block);
      }
    }
    for (std::size_t i = 0; may_loop && i < own.size(); ++i) total += take_loops(own[i].block, counts);
    return total;
  }

  void prepare(const flow<>& counts) {
    marks_.assign(counts.block_counts.size(), {});
    inflows_.assign(marks_.size(), 0);
    left_.resize(counts.arcs.size());
    inflows_[0] = counts.block_counts[0];
    for (std::size_t i = 0; i < counts.arcs.size(); ++i) inflows_[counts.arcs[i].to] += counts.arc_counts[i];
  }

  /// Takes each cycle that it meets off its arcs. That empties one, and the search goes back only to there, so it
  /// does not list the cycles, of which there can be 2^n.
  std::uint64_t take_loops(std::uint32_t start, const flow<>& counts) {
    std::uint64_t total = 0;
    marks_[start].depth = 0;
    for (path_.assign(1, start); !path_.empty();) {
      mark& at = marks_[path_.back()];
      if (at.next_arc == counts.arcs_from(path_.back()).end) {
        at.depth = no_index;
        path_.pop_back();
        if (!path_.empty()) ++marks_[path_.back()].next_arc;
      } else if (left_[at.next_arc] == 0) {
        ++at.next_arc;
      } else if (const std::uint32_t to = counts.arcs[at.next_arc].to; marks_[to].depth == no_index) {
        marks_[to].depth = static_cast<std::uint32_t>(path_.size());
        path_.push_back(to);
      } else {
        total += take_cycle(marks_[to].depth);
      }
    }
    return total;
  }

  std::uint64_t take_cycle(std::size_t first) {
    const auto left_at = [&](std::size_t depth) -> std::uint64_t& { return left_[marks_[path_[depth]].next_arc]; };
    std::size_t weakest = first;
    for (std::size_t depth = first; depth < path_.size(); ++depth) {
      if (left_at(depth) < left_at(weakest)) weakest = depth;
    }
    const std::uint64_t rounds = left_at(weakest);
    for (std::size_t depth = first; depth < path_.size(); ++depth) left_at(depth) -= rounds;
    for (; path_.size() > weakest + 1; path_.pop_back()) marks_[path_.back()].depth = no_index;
    return rounds;
  }

  std::vector<mention> mentions_;
  std::vector<mark> marks_;
  std::vector<std::uint64_t> inflows_, left_;  // By block, and by arc.
  std::vector<std::uint32_t> path_;
};

}  // namespace profcore::inline v1::coverage::detail::gcov
