#pragma once

// What all units say of one source file.

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "profcore/detail/coverage/combine/files.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

/// Names a branch or a decision. Two copies of it are summed only if they are of one function of the source, and
/// its line has the same shape in both, since a position alone says nothing once the shapes differ.
struct fork_key {
  std::uint32_t line = 0;
  position function = {};  ///< Where it starts. None for a line that is inlined from elsewhere.
  std::uint64_t shape = 0;
  std::uint32_t nth = 0, size = 0;  ///< On the line; and its number of arms or conditions.

  std::uint64_t hash(std::uint64_t seed) const noexcept {
    return hash_words(seed, shape + nth, std::uint64_t{line} << 32 | function.column);
  }
  friend auto operator<=>(const fork_key&, const fork_key&) = default;
};

struct function_key {
  std::uint64_t digest = 0;  ///< Names are long, so they are hashed before a lock is taken.
  std::string_view name = {};
  std::uint32_t line = 0;

  std::uint64_t hash(std::uint64_t) const noexcept { return digest; }
  friend bool operator==(const function_key&, const function_key&) = default;
};

struct function_count {
  source_range range = {};
  std::uint64_t count = 0;
};

/// For each condition of a decision, a bit that says that it has decided with that value.
struct outcome_masks {
  std::uint64_t when_true = 0, when_false = 0;
};

/// What one unit's runs say of one source file.
struct file_part {
  std::vector<line> lines;
  std::vector<std::pair<function_key, function_count>> functions;
  std::vector<fork_key> branches;
  std::vector<std::uint64_t> arms;  ///< Of all the branches in turn.
  std::vector<std::pair<fork_key, outcome_masks>> decisions;

  void clear() noexcept { lines.clear(), functions.clear(), branches.clear(), arms.clear(), decisions.clear(); }
};

/// All threads add to the one sum of a file, so memory does not grow with their number.
template <class = void>
class file_sum {
 public:
  void add(const file_part& part) {
    const std::scoped_lock held(guard_);
    for (const line& each : part.lines) add_weighted(lines_[each.number], each.count, 1);
    for (const auto& [key, more] : part.functions) {
      function_count* known = functions_.find(key);
      if (known == nullptr) known = &(functions_[{key.digest, names_.copy(key.name), key.line}] = {more.range});
      has_other_ends_ = has_other_ends_ || known->range.end.line != more.range.end.line;
      known->range = {std::min(known->range.begin, more.range.begin), std::max(known->range.end, more.range.end)};
      add_weighted(known->count, more.count, 1);
    }
    const std::uint64_t* next = part.arms.data();
    for (const fork_key& key : part.branches) {
      const auto [first, is_new] = branches_.insert(key);
      if (is_new) arms_.resize((first = arms_.size()) + key.size);
      for (std::uint32_t arm = 0; arm < key.size; ++arm) add_weighted(arms_[first + arm], *next++, 1);
    }
    for (const auto& [key, more] : part.decisions) {
      outcome_masks& known = decisions_[key];
      known = {known.when_true | more.when_true, known.when_false | more.when_false};
    }
  }

  /// Tells the index what there is.
  void describe(source_file& source, project<>& all) const {
    std::uint32_t last = 0;
    for (const auto& each : lines_) last = std::max(last, each.key);
    if (last != 0) source.extents.push_back({{last, 0}, {last, 0}});
    source.weight += functions_.size() + 1;
    all.measures_branches = true;
    all.measures_decisions = all.measures_decisions || !decisions_.empty();
  }

  bool empty() const noexcept { return lines_.empty() && functions_.empty(); }

  /// Whether units disagree on where some function starts or ends.
  bool has_moved_functions() const {
    table<std::string_view, bool> names;
    return has_other_ends_ ||
           std::ranges::any_of(functions_, [&](const auto& each) { return !names.insert(each.key.name).is_new; });
  }

  file records(std::string_view path, const file_parts& wanted) const {
    file out;
    for (const auto& [number, count] : lines_) out.lines.push_back({number, count});
    stable_sort_by(out.lines, [](const line& a, const line& b) { return a.number < b.number; });
    if (!wanted.records) return out;
    out.functions.reserve(functions_.size());
    for (const auto& [key, each] : functions_)
      out.functions.push_back({key.name, each.range, each.count, {{key.name, each.count}}});
    join_functions(out.functions);
    for (const std::uint32_t index : order_of(branches_)) {
      const auto& [key, first] = branches_.begin()[index];
      const std::span<const std::uint64_t> arms(arms_.data() + first, key.size);
      out.branches.push_back({key.line, path, whole_line(key), arms[0], arms[1]});
      out.branches.back().more_arms.assign(arms.begin() + 2, arms.end());
    }
    for (const std::uint32_t index : order_of(decisions_)) {
      const auto& [key, masks] = decisions_.begin()[index];
      decision& made = out.decisions.emplace_back(decision{key.line, path, whole_line(key)});
      for (std::uint32_t bit = 0; bit < key.size; ++bit) {
        made.conditions.push_back({.path = path,
                                   .range = made.range,
                                   .has_decided_true = (masks.when_true >> bit & 1) != 0,
                                   .has_decided_false = (masks.when_false >> bit & 1) != 0});
      }
    }
    return out;
  }

 private:
  static source_range whole_line(const fork_key& key) noexcept { return {{key.line, 0}, {key.line, 0}}; }

  template <class Value>
  static std::vector<std::uint32_t> order_of(const table<fork_key, Value>& forks) {
    return sorted_indices(forks.size(), [&](std::uint32_t a, std::uint32_t b) {
      return forks.begin()[a].key < forks.begin()[b].key;
    });
  }

  std::mutex guard_;
  table<std::uint32_t, std::uint64_t> lines_;
  table<function_key, function_count> functions_;
  table<fork_key, std::size_t> branches_;  // The first of its arms.
  std::vector<std::uint64_t> arms_;
  table<fork_key, outcome_masks> decisions_;
  arena names_;
  bool has_other_ends_ = false;
};

}  // namespace profcore::inline v1::coverage::detail::gcov
