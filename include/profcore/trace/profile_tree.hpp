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

/// Cuts ranges that may overlap into stretches that don't, in order of address, each with the sum of the counts.
template <class = void>
std::vector<range_count> disjoint_stretches(std::span<const range_count> ranges) {
  std::vector<range_count> starts(ranges.begin(), ranges.end()), ends = starts, stretches;
  sort(starts, [](const range_count& a, const range_count& b) { return a.first < b.first; });
  sort(ends, [](const range_count& a, const range_count& b) { return a.last < b.last; });
  std::uint64_t position = 0, sum = 0, carry = 0;
  const auto add_up_to = [&](std::uint64_t last) {
    stretches.push_back({position, last, carry != 0 ? max_u64 : sum});
  };
  for (std::size_t opened = 0, closed = 0; closed < ends.size();) {
    if (opened < starts.size() && starts[opened].first <= ends[closed].last) {
      const range_count& opening = starts[opened];
      if (opened++ > closed && position < opening.first) add_up_to(opening.first - 1);
      position = opening.first;
      sum += opening.count;
      carry += sum < opening.count ? 1U : 0U;
    } else {
      const range_count& closing = ends[closed++];
      if (position <= closing.last) add_up_to(closing.last);
      if (closing.last == max_u64) break;
      position = closing.last + 1;
      carry -= sum < closing.count ? 1U : 0U;
      sum -= closing.count;
    }
  }
  return stretches;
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
      if (id % block_size == 0) blocks_.emplace_back().reserve(block_size);
      blocks_.back().push_back({.name = name(function), .at = at});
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
    return node(id);
  }
  bool has_samples(std::uint32_t id) const noexcept { return has_samples_[id] != 0; }
  std::uint32_t caller(std::uint32_t id) const noexcept { return index_.begin()[id].key.caller; }
  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(has_samples_.size()); }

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
      sample::function& samples = node(id);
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
      std::vector<sample::function>& list = parent == root ? outermost : node(parent).inlinees;
      list.reserve(end - begin);
      for (std::size_t i = begin; i < end; ++i) list.push_back(std::move(node(order[i])));
    }
    return outermost;
  }

  /// In the model's order, which is that of a walk through the tree.
  std::vector<sample::function> into_contexts() && {
    const std::vector<std::uint32_t> order = sibling_order();
    std::vector<std::uint32_t> first_callee(size(), size());
    for (std::uint32_t i = size(); i > 0 && caller(order[i - 1]) != root; --i)
      first_callee[caller(order[i - 1])] = i - 1;
    std::vector<sample::function> contexts;
    contexts.reserve(size());
    std::vector<sample::frame> callers;
    const auto walk = [&](const auto& self, std::uint32_t parent, std::uint32_t i) -> void {
      for (; i < size() && caller(order[i]) == parent; ++i) {
        sample::function& samples = node(order[i]);
        if (!callers.empty()) callers.back().at = std::exchange(samples.at, {});
        sample::frame own{samples.name};
        if (has_samples(order[i])) contexts.emplace_back(std::move(samples)).context = callers;
        callers.push_back(std::move(own));
        self(self, order[i], first_callee[order[i]]);
        callers.pop_back();
      }
    };
    walk(walk, root, 0);
    return contexts;
  }

 private:
  static constexpr std::uint32_t block_size = 256;

  sample::function& node(std::uint32_t id) noexcept { return blocks_[id / block_size][id % block_size]; }

  /// By caller, the root first, and then in the model's order.
  std::vector<std::uint32_t> sibling_order() {
    std::vector<std::uint32_t> ends(std::size_t{size()} + 2), order(size());
    for (std::uint32_t id = 0; id < size(); ++id) ++ends[caller(id) + 2];
    for (std::size_t i = 1; i < ends.size(); ++i) ends[i] += ends[i - 1];
    for (std::uint32_t id = 0; id < size(); ++id) order[ends[caller(id) + 1]++] = id;
    std::uint32_t begin = 0;
    for (const std::uint32_t end : ends) {
      sort(std::span(order).first(end).subspan(std::exchange(begin, end)), [&](std::uint32_t a, std::uint32_t b) {
        return sample::detail::compare_site(node(a), node(b).at, node(b).name) < 0;
      });
    }
    return order;
  }

  table<inline_scope, std::uint32_t> index_;
  std::vector<std::vector<sample::function>> blocks_;  // One array would be copied, page by fresh page, as it grew.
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
