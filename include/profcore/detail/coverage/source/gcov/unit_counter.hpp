#pragma once

// From a unit's notes and one of its data files to its part in each source file.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/coverage/source/gcov/file_sum.hpp"
#include "profcore/detail/coverage/source/gcov/line_counter.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

/// Counting the next unit reuses its memory.
template <class = void>
class unit_counter {
 public:
  std::vector<file_part> parts;          ///< By the unit's source. There may be more.
  std::vector<std::uint32_t> negatives;  ///< The functions that have a negative count.

  /// `counters` is by function.
  result<void> count(const notes& unit, std::span<const function_counters> counters, bool keeps_exceptions) {
    unit_ = &unit, keeps_exceptions_ = keeps_exceptions;
    parts.resize(std::max(parts.size(), unit.sources.size()));
    for (file_part& each : parts) each.clear();
    negatives.clear(), lines_.clear(), coroutine_lines_.clear(), starts_.clear();
    for (const function_note& each : unit.functions)
      starts_[key_of(each.source, each.range.begin.line)] += each.is_artificial ? 0 : 1;
    for (std::uint32_t i = 0; i < unit.functions.size(); ++i) {
      const function_note& each = unit.functions[i];
      if (each.is_artificial && !unit.is_clang && !is_coroutine_body(each)) continue;
      if (!flow_.solve(unit, each, counters[i].arcs)) {
        return fail(errc::malformed, at_offset(each.offset),
                    {"the counts of ", quoted{each.name}, " do not follow from its counters"});
      }
      if (flow_.has_run && has_negative_count()) negatives.push_back(i);
      each.is_artificial && !unit.is_clang ? add_coroutine_body(each) : add_function(each, counters[i].conditions);
    }
    for (const auto& [key, count] : coroutine_lines_) {
      if (const auto [line, is_new] = lines_.insert(key); is_new) line.of_groups = count;
    }
    for (const auto& [key, each] : lines_) {
      parts[to_size(key >> 32)].lines.push_back(
          {static_cast<std::uint32_t>(key),
           saturating_add(each.of_groups, at_least_zero(each.has_members ? each.entered : each.listed))});
    }
    return {};
  }

 private:
  /// As in gcov, the functions of a unit share a line's count, and if it has members, only those count. But where
  /// several functions start on one line, each counts the lines in its span alone.
  struct shared_line {
    std::uint64_t listed = 0, entered = 0, of_groups = 0;
    bool has_members = false;
  };

  static std::uint64_t key_of(std::uint32_t source, std::uint32_t line) noexcept {
    return std::uint64_t{source} << 32 | line;
  }

  /// A call that returns twice, as `setjmp` does, rightly has a negative arc.
  bool has_negative_count() const noexcept {
    for (std::size_t i = 0; i < flow_.arcs.size(); ++i) {
      if (is_negative(flow_.arc_counts[i]) && !flow_.arcs[i].is(arc::fake)) return true;
    }
    return false;
  }

  /// GCC moves a coroutine's code into a function of its own making, which gcov leaves out with the others.
  static bool is_coroutine_body(const function_note& function) noexcept {
    return function.name.ends_with(".actor");
  }

  /// Only the lines that no other function has count. Its branches are mostly those of its state machine.
  void add_coroutine_body(const function_note& function) {
    counter_.count(*unit_, function, flow_, line_rule::highest_of_run);
    for (const counted_line& line : counter_.lines)
      add_weighted(coroutine_lines_[key_of(line.source, line.number)],
                   at_least_zero(line.has_members() ? line.entered : line.listed), 1);
  }

  void add_function(const function_note& function, const counter_record& conditions) {
    const line_rule rule = rule_for(*unit_);
    counter_.count(*unit_, function, flow_, rule);
    index_decisions(function);
    source_range range = function.range;
    const bool is_grouped =
        rule == line_rule::highest_of_run && starts_[key_of(function.source, range.begin.line)] > 1;
    for (const counted_line& line : counter_.lines) {
      const bool is_below = line.source == function.source && line.number >= range.begin.line;
      // Only GCC 8 and later record where a function ends.
      if (is_below && rule != line_rule::highest_of_run) range.end = {line.number, 0};
      const bool is_own = is_below && line.number <= range.end.line;
      // gcov 7 sums the blocks, unless it is asked to show them.
      const bool has_members = line.has_members() && rule != line_rule::last_so_far;
      shared_line& sum = lines_[key_of(line.source, line.number)];
      if (is_grouped && is_own) {
        add_weighted(sum.of_groups, at_least_zero(has_members ? line.entered : line.listed), 1);
      } else {
        sum = {sum.listed + line.listed, sum.entered + line.entered, sum.of_groups, sum.has_members || has_members};
      }
      const fork_key first{line.number, is_own ? range.begin : position{}};
      add_branches(line.members.of(counter_.members), first, parts[line.source]);
      if (!decision_of_.empty()) add_decisions(function, line, conditions, first);
    }
    // The lines of a function that clang makes up count, as in llvm-cov. It has line 0, or no lines.
    if (range.begin.line == 0 || counter_.lines.empty()) return;
    range.end = std::max(range.begin, range.end);
    parts[function.source].functions.push_back({{hash_text(seed_, function.name), function.name, range.begin.line},
                                                {range, at_least_zero(flow_.block_counts[0])}});
  }

  void add_branches(std::span<const line_member> members, fork_key key, file_part& part) const {
    const std::size_t first = part.branches.size();
    std::uint32_t last_block = no_index;
    for (const line_member& each : members) {
      const slice out = flow_.arcs_from(each.block);
      if (out.end - out.first < 2 || !each.shows_branches || std::exchange(last_block, each.block) == each.block ||
          (!keeps_exceptions_ && flow_.is_exceptional(each.block)))
        continue;
      const std::size_t first_arm = part.arms.size();
      std::uint64_t shape = key.shape + 1;
      for (std::uint32_t i = out.first; i < out.end; ++i) {
        if (flow_.arcs[i].is(keeps_exceptions_ ? arc::fake : arc::fake | arc::throws)) continue;
        part.arms.push_back(at_least_zero(flow_.arc_counts[i]));
        shape = hash_words(shape_seed, shape, flow_.arcs[i].flags & (arc::falls_through | arc::throws));
      }
      key.size = static_cast<std::uint32_t>(part.arms.size() - first_arm);
      if (key.size < 2) {
        part.arms.resize(first_arm);
        continue;
      }
      key.shape = shape;
      part.branches.push_back(key);
      ++key.nth;
    }
    for (fork_key& each : std::span(part.branches).subspan(first)) each.shape = key.shape;
  }

  void index_decisions(const function_note& function) {
    const std::span<const decision_note> decisions = function.decisions.of(unit_->decisions);
    decision_of_.assign(decisions.empty() ? 0 : function.blocks, no_index);
    for (std::uint32_t i = 0; i < decisions.size(); ++i) decision_of_[decisions[i].block] = i;
  }

  void add_decisions(const function_note& function, const counted_line& line, const counter_record& masks,
                     fork_key key) {
    auto& decisions = parts[line.source].decisions;
    const std::size_t first = decisions.size();
    std::uint32_t last_block = no_index;
    for (const line_member& each : line.members.of(counter_.members)) {
      const std::uint32_t index = decision_of_[each.block];
      if (index == no_index || std::exchange(last_block, each.block) == each.block ||
          (!keeps_exceptions_ && flow_.is_exceptional(each.block)))
        continue;
      key.size = function.decisions.of(unit_->decisions)[index].conditions;
      if (key.size == 0) continue;
      key.shape = hash_words(shape_seed, key.shape, key.size);
      decisions.push_back({key, {masks[2 * index], masks[2 * index + 1]}});
      ++key.nth;
    }
    for (auto& each : std::span(decisions).subspan(first)) each.first.shape = key.shape;
  }

  /// Shapes order the output, so their hash is the same in every process.
  static constexpr std::uint64_t shape_seed = 0x452821e638d01377;

  const notes* unit_ = nullptr;
  bool keeps_exceptions_ = false;
  std::uint64_t seed_ = new_hash_seed();
  flow<> flow_;
  line_counter<> counter_;
  table<std::uint64_t, shared_line> lines_;     // By source and line.
  table<std::uint64_t, std::uint32_t> starts_;  // The same: how many functions start there.
  table<std::uint64_t, std::uint64_t> coroutine_lines_;
  std::vector<std::uint32_t> decision_of_;  // By block.
};

}  // namespace profcore::inline v1::coverage::detail::gcov
