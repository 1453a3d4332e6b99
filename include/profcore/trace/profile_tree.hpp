#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "profcore/sample/normalize.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/trace/source_map.hpp"

// What the line-based and the probe-based generator share.

namespace profcore::inline v1::trace {

/// What is done to a profile once it is counted. Hot and cold are judged by the profile's summary.
struct refine_options {
  /// Contexts that are not hot lose all but `cold_context_depth` frames, and those that become equal are summed.
  bool merge_cold_contexts = true;
  std::uint32_t cold_context_depth = 1;
  /// Drops cold functions, or contexts that are not hot.
  bool trim_cold = false;
  /// Writes contexts as inlinees, which is smaller, and quicker for the compiler to load.
  bool nest_contexts = true;
  /// A nested context also counts in its function's own profile.
  bool duplicate_into_base = false;
  /// Tells the compiler to inline wherever the profile has a context.
  bool mark_preinlined = false;
  /// In millionths of the total.
  std::uint32_t hot_cutoff = 990000, cold_cutoff = 999999;
  /// Thresholds to use in place of those at the cutoffs.
  std::optional<std::uint64_t> hot_count = {}, cold_count = {};
};

struct generate_options {
  context_options contexts = {};
  refine_options refine = {};
  /// Without contexts: lists every function, and not only those that ran. It needs a `listing_symbolizer`.
  bool fill_zero_for_all_functions = false;
  /// Fills `sample::profile::symbols`. It needs a `listing_symbolizer`.
  bool list_symbols = false;
  /// A function's total is the sum of its lines, and not of its instructions' bytes.
  bool totals_from_lines = false;
  /// With probes and contexts: restores a chain of up to this many tail calls, where it is the only one possible.
  std::uint32_t max_tail_calls = 1000;
  profcore::limits limits = {};
  warning_handler on_warning = {};
};

namespace detail {

inline void increase(std::uint64_t& total, std::uint64_t count) noexcept { total = saturating_add(total, count); }

/// Cuts ranges that may overlap into stretches that don't, and calls `visit(first, last, sum of the counts)` for
/// each, in order of address.
template <class Visit>
result<void> for_each_stretch(std::span<const range_count> ranges, Visit visit) {
  const std::vector<std::uint32_t> starts =
      sorted_order(ranges.size(), [&](auto a, auto b) { return ranges[a].first < ranges[b].first; });
  const std::vector<std::uint32_t> ends =
      sorted_order(ranges.size(), [&](auto a, auto b) { return ranges[a].last < ranges[b].last; });
  std::uint64_t position = 0, sum = 0, carry = 0;
  bool is_at_top = false;
  for (std::size_t opened = 0, closed = 0; closed < ranges.size() && !is_at_top;) {
    const range_count& closing = ranges[ends[closed]];
    const std::uint64_t count = carry != 0 ? max_u64 : sum;
    if (opened < ranges.size() && ranges[starts[opened]].first <= closing.last) {
      const range_count& opening = ranges[starts[opened]];
      if (opened > closed && position < opening.first)
        PROFCORE_DETAIL_TRY(visit(position, opening.first - 1, count));
      position = opening.first;
      carry += (sum += opening.count) < opening.count ? 1U : 0U;
      ++opened;
    } else {
      if (position <= closing.last) PROFCORE_DETAIL_TRY(visit(position, closing.last, count));
      position = closing.last + 1;
      is_at_top = position == 0;
      carry -= sum < closing.count ? 1U : 0U;
      sum -= closing.count;
      ++closed;
    }
  }
  return {};
}

/// Functions under the call sites of others. They end up as inlinees, or as contexts.
template <class = void>
class profile_tree {
 public:
  static constexpr std::uint32_t root = no_index;

  name_numbers<> names;

  /// Finds or adds a node. One that is only passed through has no samples, and is left out of contexts.
  std::uint32_t callee(std::uint32_t caller, sample::line_location at, std::uint32_t function) {
    if (caller == root) at = {};
    const auto [id, is_new] = index_.insert({caller, at.offset, at.discriminator, function});
    if (is_new) {
      id = size();
      functions_.push_back({.name = name(function), .at = at});
      has_samples_.push_back(0);
    }
    return id;
  }

  /// The node of `frames`, whose last has no location.
  std::uint32_t context(std::span<const context_frame> frames) {
    std::size_t shared = 0;
    while (shared < frames.size() && shared < last_frames_.size() && frames[shared] == last_frames_[shared])
      ++shared;
    path_.resize(shared);
    for (std::size_t i = shared; i < frames.size(); ++i) {
      path_.push_back(i == 0 ? callee(root, {}, frames[0].function)
                             : callee(path_.back(), {frames[i - 1].line_offset, frames[i - 1].discriminator},
                                      frames[i].function));
    }
    last_frames_.assign(frames.begin(), frames.end());
    return path_.empty() ? root : path_.back();
  }

  sample::function& operator[](std::uint32_t id) noexcept {
    has_samples_[id] = 1;
    return functions_[id];
  }
  bool has_samples(std::uint32_t id) const noexcept { return has_samples_[id] != 0; }
  std::uint32_t caller(std::uint32_t id) const noexcept { return index_.begin()[id].key.caller; }
  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(functions_.size()); }

  const sample::function_name& name(std::uint32_t function) {
    while (spellings_.size() <= function)
      spellings_.emplace_back(names.pool()[static_cast<std::uint32_t>(spellings_.size())]);
    return spellings_[function];
  }

  /// A line ran at least as often as it made calls.
  static void raise_to_calls(sample::function& samples) noexcept {
    for (sample::body_line& line : samples.body) {
      std::uint64_t calls = 0;
      for (const sample::call_target& target : line.targets) increase(calls, target.count);
      if (calls > line.count) line.count = calls;
    }
  }

  static void total_from_lines(sample::function& samples) noexcept {
    samples.total = 0;
    for (const sample::body_line& line : samples.body) increase(samples.total, line.count);
  }

  /// Each node's total is its own until now.
  std::vector<sample::function> into_inlinees(bool totals_from_lines) && {
    std::vector<std::uint64_t> inlined(size());
    for (std::uint32_t id = size(); id-- > 0;) {
      sample::function& samples = functions_[id];
      if (caller(id) == root) raise_to_calls(samples);
      if (totals_from_lines) total_from_lines(samples);
      increase(samples.total, inlined[id]);
      if (caller(id) != root) increase(inlined[caller(id)], samples.total);
    }
    std::vector<sample::function> outermost;
    const std::vector<std::uint32_t> order = sibling_order();
    for (std::size_t end = order.size(), begin = end; end > 0; end = begin) {
      const std::uint32_t parent = caller(order[end - 1]);
      while (begin > 0 && caller(order[begin - 1]) == parent) --begin;
      std::vector<sample::function>& list = parent == root ? outermost : functions_[parent].inlinees;
      list.reserve(end - begin);
      for (std::size_t i = begin; i < end; ++i) list.push_back(std::move(functions_[order[i]]));
    }
    return outermost;
  }

  std::vector<sample::function> into_contexts() && {
    std::vector<sample::function> contexts;
    for (std::uint32_t id = size(); id-- > 0;) {
      if (!has_samples(id)) continue;
      std::size_t depth = 0;
      for (std::uint32_t node = id; caller(node) != root; node = caller(node)) ++depth;
      functions_[id].context.resize(depth);
      for (std::uint32_t node = id; depth > 0; node = caller(node)) {
        functions_[id].context[--depth] = {functions_[caller(node)].name, functions_[node].at};
      }
      functions_[id].at = {};
      contexts.push_back(std::move(functions_[id]));
    }
    return contexts;
  }

 private:
  /// By caller, the root first, and then in the model's order.
  std::vector<std::uint32_t> sibling_order() const {
    return sorted_order(size(), [&](std::uint32_t a, std::uint32_t b) {
      if (caller(a) != caller(b)) return caller(a) + 1 < caller(b) + 1;
      return sample::detail::compare_site(functions_[a], functions_[b].at, functions_[b].name) < 0;
    });
  }

  table<inline_scope, std::uint32_t> index_;
  std::vector<sample::function> functions_;
  std::vector<std::uint8_t> has_samples_;
  std::vector<sample::function_name> spellings_;
  std::vector<context_frame> last_frames_;
  std::vector<std::uint32_t> path_;
};

/// The function whose entry is `target`, if any.
template <symbolizer Code>
result<function_range> function_entered_at(Code& code, std::uint64_t target) {
  if (target == external_address) return function_range{};
  result<function_range> function = code.function_at(target);
  if (function && (function->begin != target || !function->is_entry)) return function_range{};
  return function;
}

/// `ranges`, and a range of count 0 over each function in which one starts: a compiler takes a line that is
/// missing for unknown, and a line of 0 for cold.
template <symbolizer Code>
result<std::vector<range_count>> with_zero_fill(Code& code, std::vector<range_count> ranges, bool all_functions) {
  std::vector<function_range> parts;
  if constexpr (listing_symbolizer<Code>) {
    if (all_functions) PROFCORE_DETAIL_TRY(code.all_functions(parts));
  }
  function_range current;
  for (const range_count& range : all_functions ? std::span<range_count>{} : ranges) {
    const result<function_range> function = code.function_at(range.first);
    if (!function) return function.error();
    if (function->name.empty() || (!current.name.empty() && function->begin == current.begin)) continue;
    parts.push_back(current = *function);
    if constexpr (listing_symbolizer<Code>) PROFCORE_DETAIL_TRY(code.parts_of(current, parts));
  }
  for (const function_range& part : parts) {
    if (part.begin < part.end) ranges.push_back({part.begin, part.end - 1, 0});
  }
  return ranges;
}

}  // namespace detail
}  // namespace profcore::inline v1::trace
