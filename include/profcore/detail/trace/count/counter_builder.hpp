#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/dwarf/address_range.hpp"
#include "profcore/detail/sample/parts.hpp"
#include "profcore/detail/trace/count/context_paths.hpp"
#include "profcore/detail/trace/count/counter_rules.hpp"

namespace profcore::inline v1::trace::detail {

/// Sums counts that come in any order into `counters` whose order depends on their content alone.
template <class = void>
class counter_builder {
 public:
  context_paths paths;

  explicit counter_builder(const limits& bounds) noexcept : budget_(bounds) {}

  /// Fails once what was added takes more memory than the limit allows.
  result<void> check_size(location where = {}) {
    if (budget_.spend(std::exchange(unspent_, 0))) return {};
    return budget_.error(where);
  }

  /// The block of one of `paths`.
  std::uint32_t block_at(std::uint32_t path, bool was_inlined = false) {
    if (path >= blocks_of_paths_.size()) blocks_of_paths_.resize(paths.size(), no_index);
    std::uint32_t& id = blocks_of_paths_[path];
    if (id == no_index) {
      id = static_cast<std::uint32_t>(blocks_.size());
      blocks_.emplace_back();
      unspent_ += 2 * (sizeof(counter_block) + std::uint64_t{paths.depth(path)} * sizeof(context_frame));
    }
    blocks_[id].was_inlined |= was_inlined;
    return id;
  }

  /// The block of frames, or of call sites.
  template <class Frame>
  std::uint32_t block_of(const std::vector<Frame>& context, bool was_inlined = false) {
    std::size_t shared = 0;
    while (shared < context.size() && shared + 1 < last_path_.size() &&
           paths.last(last_path_[shared + 1]) == as_frame(context[shared]))
      ++shared;
    last_path_.resize(shared + 1, paths.empty);
    for (const Frame& frame : std::span(context).subspan(shared))
      last_path_.push_back(paths.extend(last_path_.back(), as_frame(frame)));
    return block_at(last_path_.back(), was_inlined);
  }

  void add(std::uint32_t block, const range_count& range) { link(ranges_, blocks_[block].ranges, range); }
  void add(std::uint32_t block, const branch_count& taken) { link(branches_, blocks_[block].branches, taken); }
  void add(const address_count& ip) { ips_.push_back(noted(ip)); }
  void add_entered(const range_count& range) { entered_.push_back(noted(range)); }

  /// `names` are those that the frames refer to.
  counters finish(const code_layout& layout, context_form form, const string_pool& names,
                  const warning_handler& on_warning, executor_ref threads = one_thread) && {
    counters out{layout, form, {}, {}, std::move(ips_)};
    sum_repeats(entered_, &range_count::first, &range_count::last);  // If this saturates, so does the whole range.
    out.entered_ranges = std::move(entered_);
    const std::vector<std::uint32_t> order = order_blocks(out, names);
    out.blocks.resize(order.size());
    std::atomic<bool> has_saturated = sum_repeats(out.ips, &address_count::address, &address_count::address);
    sample::detail::list_parts(order.size(), threads).for_each([&](const sample::detail::list_part& part) {
      spelled_path last;
      for (std::size_t i = part.begin; i < part.end; ++i) {
        spell(order[i], last);
        if (fill(out.blocks[i], blocks_[blocks_of_paths_[order[i]]], last.frames, form)) has_saturated = true;
      }
    });
    if (has_saturated_ || has_saturated)
      warn(on_warning, fail(errc::overflow, {"a count stopped at its largest value"}));
    return out;
  }

 private:
  /// The counts of a block are linked from the last one back.
  struct chain {
    std::size_t size = 0, last = 0;
  };
  template <class Count>
  struct linked {
    Count count;
    std::size_t earlier;
  };
  struct block_counts {
    chain ranges, branches;
    bool was_inlined = false;
  };
  struct spelled_path {
    std::vector<std::uint32_t> paths;  // Up to each frame.
    std::vector<context_frame> frames;
  };

  template <class Count>
  void link(std::deque<linked<Count>>& all, chain& own, const Count& each) {
    ++own.size;
    all.push_back({noted(each), std::exchange(own.last, all.size())});
  }

  template <class Count>
  static std::vector<Count> gather(const std::deque<linked<Count>>& all, chain own) {
    std::vector<Count> counts(own.size);
    for (; own.size > 0; own.last = all[own.last].earlier) counts[--own.size] = all[own.last].count;
    return counts;
  }

  template <class Count>
  Count noted(const Count& each) {
    unspent_ += 2 * sizeof each;
    has_saturated_ |= each.count == max_u64;
    return each;
  }

  /// Sorts by two members. Returns whether a sum had to stop.
  template <class Count>
  static bool sum_repeats(std::vector<Count>& counts, std::uint64_t Count::* first, std::uint64_t Count::* second) {
    if (counts.size() < 2) return false;
    const auto key = [&](const Count& each) { return word_pair{each.*first, each.*second}; };
    if (counts.size() < 256) {
      std::sort(counts.begin(), counts.end(), [&](const Count& a, const Count& b) { return key(a) < key(b); });
    } else {
      for (const auto member : {second, first}) binary::detail::sort_by(counts, member);
    }
    bool has_saturated = false;
    Count* kept = counts.data();
    for (const Count& each : std::span(counts).subspan(1)) {
      if (key(each) != key(*kept)) {
        *++kept = each;
        continue;
      }
      has_saturated |= add_weighted(kept->count, each.count, 1);
      if constexpr (requires { each.mispredicted; })
        kept->mispredicted = saturating_add(kept->mispredicted, each.mispredicted);
    }
    counts.resize(static_cast<std::size_t>(kept - counts.data()) + 1);
    return has_saturated;
  }

  /// Lists those of `names` that are marked in `numbers` in `out`, in order, and sets their numbers there.
  static void number_names(counters& out, const string_pool& names, std::vector<std::uint32_t>& numbers) {
    std::vector<std::uint32_t> order(names.size());
    std::iota(order.begin(), order.end(), 0U);
    std::sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) { return names[a] < names[b]; });
    for (const std::uint32_t id : order) {
      if (numbers[id] == no_index) continue;
      numbers[id] = static_cast<std::uint32_t>(out.names.size());
      out.names.emplace_back(names[id]);
    }
  }

  /// The paths of the blocks. A walk through their tree gives them in order without comparing any two.
  std::vector<std::uint32_t> order_blocks(counters& out, const string_pool& names) {
    blocks_of_paths_.resize(paths.size(), no_index);
    std::vector<std::uint32_t> first_inner(paths.size(), no_index), sibling(paths.size()), order;
    numbers_.assign(names.size() + 1, no_index);
    for (std::uint32_t path = paths.size(); --path != paths.empty;) {
      if (first_inner[path] == no_index && blocks_of_paths_[path] == no_index) continue;
      sibling[path] = std::exchange(first_inner[paths.parent(path)], path);
      numbers_[paths.last(path).function] = 0;
    }
    if (out.contexts == context_form::frames) number_names(out, names, numbers_);
    const auto key = [&](std::uint32_t path) {
      return word_pair{numbers_[paths.last(path).function], place_of(paths.last(path))};
    };
    order.reserve(blocks_.size());
    for (std::vector<std::uint32_t> waiting{paths.empty}; !waiting.empty();) {
      const std::uint32_t path = waiting.back();
      waiting.pop_back();
      if (blocks_of_paths_[path] != no_index) order.push_back(path);
      const auto others = static_cast<std::ptrdiff_t>(waiting.size());
      for (std::uint32_t inner = first_inner[path]; inner != no_index; inner = sibling[inner])
        waiting.push_back(inner);
      std::sort(waiting.begin() + others, waiting.end(),
                [&](std::uint32_t a, std::uint32_t b) { return key(b) < key(a); });
    }
    return order;
  }

  /// Keeps what `path` shares with the last one.
  void spell(std::uint32_t path, spelled_path& last) const {
    last.paths.resize(paths.depth(path), no_index);
    last.frames.resize(last.paths.size());
    for (std::size_t i = last.paths.size(); i-- > 0; path = paths.parent(path)) {
      if (last.paths[i] == path) break;
      last.paths[i] = path;
      (last.frames[i] = paths.last(path)).function = numbers_[paths.last(path).function];
    }
  }

  /// Returns whether a sum had to stop.
  bool fill(counter_block& block, const block_counts& counts, const std::vector<context_frame>& frames,
            context_form form) const {
    if (form == context_form::frames) {
      block.frames = frames;
    } else {
      block.call_sites.resize(frames.size());
      std::transform(frames.begin(), frames.end(), block.call_sites.begin(), place_of);
    }
    block.was_inlined = counts.was_inlined;
    block.ranges = gather(ranges_, counts.ranges);
    block.branches = gather(branches_, counts.branches);
    const bool has_saturated = sum_repeats(block.ranges, &range_count::first, &range_count::last);
    return sum_repeats(block.branches, &branch_count::from, &branch_count::to) || has_saturated;
  }

  memory_budget budget_;
  std::uint64_t unspent_ = 0;
  bool has_saturated_ = false;
  std::vector<std::uint32_t> blocks_of_paths_;
  std::vector<std::uint32_t> last_path_;  // Each step of the last context, which the next mostly shares.
  std::vector<std::uint32_t> numbers_;    // Of the names in the result.
  std::vector<block_counts> blocks_;
  std::deque<linked<range_count>> ranges_;
  std::deque<linked<branch_count>> branches_;
  std::vector<address_count> ips_;
  std::vector<range_count> entered_;
};

}  // namespace profcore::inline v1::trace::detail
