#pragma once

// The branches and decisions of one source file. A position on a line says nothing once the line has another
// shape, so only lines of one shape are summed, and the others stand side by side.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/coverage/source/lcov/section.hpp"

namespace profcore::inline v1::coverage::detail::lcov {

template <class = void>
class fork_sum {
 public:
  void add_arms(std::span<const listed_arm> rest, bool keeps_exceptions) {
    while (!rest.empty()) {
      // lcov 1 repeats a line's records for each instantiation.
      const listed_arm& first = rest.front();
      const auto end = std::find_if(rest.begin() + 1, rest.end(), [&](const listed_arm& each) {
        return each.line != first.line || (each.block == first.block && each.label == first.label);
      });
      add_line({rest.begin(), end}, keeps_exceptions);
      rest = {end, rest.end()};
    }
  }

  void add_outcomes(std::span<const listed_outcome> rest) {
    while (!rest.empty()) {
      const std::uint32_t line = rest.front().line;
      std::uint64_t shape = label_seed;
      for (line_.clear(); !rest.empty() && rest.front().line == line; rest = rest.subspan(1)) {
        const listed_outcome& each = rest.front();
        line_.push_back({each.count, each.slot == 0, each.is_unreachable});
        shape = hash_words(shape, each.slot, each.is_unreachable ? 1 : 0);
      }
      add_cells(decisions_, {line, shape});
    }
  }

  bool has_branches() const noexcept { return !branches_.empty(); }
  bool has_decisions() const noexcept { return !decisions_.empty(); }
  std::size_t size() const noexcept { return cells_.size(); }

  void list(std::string_view path, file& out) const {
    each_fork(branches_, [&](std::uint32_t line, std::span<const cell> arms) {
      branch& made = out.branches.emplace_back(branch{line, path, {}, arms[0].count, arms[1].count});
      made.is_true_folded = arms[0].is_folded;
      made.is_false_folded = arms[1].is_folded;
      for (const cell& each : arms.subspan(2)) made.more_arms.push_back(each.count);
    });
    each_fork(decisions_, [&](std::uint32_t line, std::span<const cell> outcomes) {
      decision& made = out.decisions.emplace_back(decision{line, path});
      for (std::size_t i = 0; i < outcomes.size(); i += 2) {
        made.conditions.push_back({.path = path,
                                   .is_folded = outcomes[i].is_folded || outcomes[i + 1].is_folded,
                                   .has_decided_true = outcomes[i].count != 0,
                                   .has_decided_false = outcomes[i + 1].count != 0});
      }
    });
  }

 private:
  /// An arm of a branch, or an outcome of a condition.
  struct cell {
    std::uint64_t count = 0;
    bool starts_fork = false, is_folded = false;
  };
  struct cell_range {
    std::size_t first = 0, size = 0;
  };
  using shapes = table<word_pair, cell_range>;  // By line and shape.

  void add_line(std::span<const listed_arm> rest, bool keeps_exceptions) {
    const std::uint32_t line = rest.front().line;
    std::uint64_t shape = label_seed;
    for (line_.clear(); !rest.empty();) {
      const auto end = std::ranges::find_if(rest, [&](const listed_arm& each) {
        return each.block != rest.front().block || each.origin != rest.front().origin;
      });
      add_fork({rest.begin(), end}, keeps_exceptions, shape);
      rest = {end, rest.end()};
    }
    if (!line_.empty()) add_cells(branches_, {line, shape});
  }

  /// The partner of a throw is the arm before it, or else the one after.
  static bool is_of_throw(std::span<const listed_arm> arms, std::size_t i) noexcept {
    return arms[i].is_exception || (i + 1 < arms.size() && arms[i + 1].is_exception) ||
           (i == 1 && arms[0].is_exception);
  }

  void add_fork(std::span<const listed_arm> arms, bool keeps_exceptions, std::uint64_t& shape) {
    const std::size_t first = line_.size();
    const listed_arm* last = nullptr;
    for (std::size_t i = 0; i < arms.size(); ++i) {
      if (arms[i].is_unreachable || (!keeps_exceptions && is_of_throw(arms, i))) continue;
      last = &arms[i];
      line_.push_back({last->count});
      shape = hash_words(shape, last->block, last->label);
    }
    if (last == nullptr) return;
    // A lone arm's number tells which of the two it is, so that our export gives it that number again.
    if (line_.size() == first + 1) {
      line_.push_back({.is_folded = true});
      if (last->is_numbered && last->label == first + 1) std::swap(line_[first], line_[first + 1]);
    }
    line_[first].starts_fork = true;
  }

  void add_cells(shapes& known, const word_pair& key) {
    const auto [range, is_new] = known.insert(key);
    if (is_new) {
      range = {cells_.size(), line_.size()};
      cells_.insert(cells_.end(), line_.begin(), line_.end());
      return;
    }
    for (std::size_t i = 0; i < std::min(range.size, line_.size()); ++i)
      cells_[range.first + i].count = saturating_add(cells_[range.first + i].count, line_[i].count);
  }

  void each_fork(const shapes& known, function_ref<void(std::uint32_t, std::span<const cell>)> take) const {
    const auto less = [&](std::uint32_t a, std::uint32_t b) { return known.begin()[a].key < known.begin()[b].key; };
    for (const std::uint32_t index : sorted_indices(known.size(), less)) {
      const auto& [key, range] = known.begin()[index];
      for (std::span<const cell> rest(cells_.data() + range.first, range.size); !rest.empty();) {
        const auto end =
            std::find_if(rest.begin() + 1, rest.end(), [](const cell& each) { return each.starts_fork; });
        take(static_cast<std::uint32_t>(key.first), {rest.begin(), end});
        rest = {end, rest.end()};
      }
    }
  }

  shapes branches_, decisions_;
  std::vector<cell> cells_, line_;  // Of all lines, and of the one at hand.
};

}  // namespace profcore::inline v1::coverage::detail::lcov
