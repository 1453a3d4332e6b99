#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/base/string_pool.hpp"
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

  void add(std::uint32_t block, const range_count& range) {
    ++blocks_[block].ranges;
    ranges_.emplace_back(block, noted(range));
  }
  void add(std::uint32_t block, const branch_count& taken) {
    ++blocks_[block].branches;
    branches_.emplace_back(block, noted(taken));
  }
  void add(const address_count& ip) { ips_.push_back(noted(ip)); }

  /// `names` are those that the frames refer to.
  counters finish(const code_layout& layout, context_form form, const string_pool& names,
                  const warning_handler& on_warning) && {
    counters out{layout, form, {}, {}, std::move(ips_)};
    spell_blocks(out, names);
    for (const auto& [block, range] : ranges_) out.blocks[blocks_[block].place].ranges.push_back(range);
    for (const auto& [block, taken] : branches_) out.blocks[blocks_[block].place].branches.push_back(taken);
    for (counter_block& block : out.blocks) {
      sum_repeats(block.ranges, [](const range_count& each) { return word_pair{each.first, each.last}; });
      sum_repeats(block.branches, [](const branch_count& each) { return word_pair{each.from, each.to}; });
    }
    sum_repeats(out.ips, [](const address_count& each) { return word_pair{each.address}; });
    if (has_saturated_) warn(on_warning, fail(errc::overflow, {"a count stopped at its largest value"}));
    return out;
  }

 private:
  struct block_size {
    std::size_t ranges = 0, branches = 0;
    std::uint32_t place = 0;  // In the result.
    bool was_inlined = false;
  };

  template <class Count>
  Count noted(const Count& each) {
    unspent_ += 2 * sizeof each;
    has_saturated_ |= each.count == max_u64;
    return each;
  }

  template <class Count, class Key>
  void sum_repeats(std::vector<Count>& counts, Key key) {
    if (counts.size() < 2) return;
    std::sort(counts.begin(), counts.end(), [&](const Count& a, const Count& b) { return key(a) < key(b); });
    Count* kept = counts.data();
    for (const Count& each : std::span(counts).subspan(1)) {
      if (key(each) != key(*kept)) {
        *++kept = each;
        continue;
      }
      has_saturated_ |= add_weighted(kept->count, each.count, 1);
      if constexpr (requires { each.mispredicted; })
        kept->mispredicted = saturating_add(kept->mispredicted, each.mispredicted);
    }
    counts.resize(static_cast<std::size_t>(kept - counts.data()) + 1);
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

  /// Walks the tree of the paths that lead to blocks, which gives those in order without comparing any two.
  void spell_blocks(counters& out, const string_pool& names) {
    const bool has_names = out.contexts == context_form::frames;
    blocks_of_paths_.resize(paths.size(), no_index);
    std::vector<std::uint32_t> first_inner(paths.size(), no_index), sibling(paths.size()),
        numbers(names.size() + 1, no_index);
    for (std::uint32_t path = paths.size(); --path != paths.empty;) {
      if (first_inner[path] == no_index && blocks_of_paths_[path] == no_index) continue;
      sibling[path] = std::exchange(first_inner[paths.parent(path)], path);
      numbers[paths.last(path).function] = 0;
    }
    if (has_names) number_names(out, names, numbers);
    const auto key = [&](std::uint32_t path) {
      return word_pair{numbers[paths.last(path).function], place_of(paths.last(path))};
    };
    std::vector<context_frame> frames;
    out.blocks.reserve(blocks_.size());
    for (std::vector<std::uint32_t> waiting{paths.empty}; !waiting.empty();) {
      const std::uint32_t path = waiting.back();
      waiting.pop_back();
      frames.resize(paths.depth(path));
      if (path != paths.empty) (frames.back() = paths.last(path)).function = numbers[paths.last(path).function];
      if (blocks_of_paths_[path] != no_index) spell_block(out, blocks_[blocks_of_paths_[path]], frames);
      const auto others = static_cast<std::ptrdiff_t>(waiting.size());
      for (std::uint32_t inner = first_inner[path]; inner != no_index; inner = sibling[inner])
        waiting.push_back(inner);
      std::sort(waiting.begin() + others, waiting.end(),
                [&](std::uint32_t a, std::uint32_t b) { return key(b) < key(a); });
    }
  }

  static void spell_block(counters& out, block_size& size, const std::vector<context_frame>& frames) {
    size.place = static_cast<std::uint32_t>(out.blocks.size());
    counter_block& block = out.blocks.emplace_back();
    if (out.contexts == context_form::frames) {
      block.frames = frames;
    } else {
      block.call_sites.resize(frames.size());
      std::transform(frames.begin(), frames.end(), block.call_sites.begin(), place_of);
    }
    block.was_inlined = size.was_inlined;
    block.ranges.reserve(size.ranges);
    block.branches.reserve(size.branches);
  }

  memory_budget budget_;
  std::uint64_t unspent_ = 0;
  bool has_saturated_ = false;
  std::vector<std::uint32_t> blocks_of_paths_;
  std::vector<std::uint32_t> last_path_;  // Each step of the last context, which the next mostly shares.
  std::vector<block_size> blocks_;
  std::deque<std::pair<std::uint32_t, range_count>> ranges_;
  std::deque<std::pair<std::uint32_t, branch_count>> branches_;
  std::vector<address_count> ips_;
};

}  // namespace profcore::inline v1::trace::detail
