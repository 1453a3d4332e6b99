#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/trace/counter_rules.hpp"

namespace profcore::inline v1::trace::detail {

constexpr std::uint64_t join_halves(std::uint32_t high, std::uint32_t low) noexcept {
  return std::uint64_t{high} << 32 | low;
}

/// The bytes of values that have no padding, as the key of a `string_pool`.
template <class T>
std::string_view key_of(const std::vector<T>& values) noexcept {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Sums counts that come in any order into `counters` whose order depends on their content alone.
template <class = void>
class counter_builder {
 public:
  explicit counter_builder(const limits& bounds) noexcept : budget_(bounds) {}

  /// Fails once what was added takes more memory than the limit allows.
  result<void> check_size(location where = {}) {
    if (budget_.spend(std::exchange(unspent_, 0))) return {};
    return budget_.error(where);
  }

  std::uint32_t block_of(const std::vector<context_frame>& frames, bool was_inlined) {
    const std::uint32_t id = contexts_.intern(key_of(frames));
    if (id == blocks_.size()) add_block({.frames = frames});
    blocks_[id].was_inlined = blocks_[id].was_inlined || was_inlined;
    return id;
  }
  std::uint32_t block_of(const std::vector<std::uint64_t>& call_sites) {
    const std::uint32_t id = contexts_.intern(key_of(call_sites));
    if (id == blocks_.size()) add_block({.call_sites = call_sites});
    return id;
  }

  void add(std::uint32_t block, const range_count& range) { append(blocks_[block].ranges, range); }
  void add(std::uint32_t block, const branch_count& taken) { append(blocks_[block].branches, taken); }
  void add(const address_count& ip) { append(ips_, ip); }

  /// `names` are those that the frames refer to.
  counters finish(const code_layout& layout, context_form form, const string_pool& names,
                  const warning_handler& on_warning) && {
    counters out{layout, form, std::move(blocks_), {}, std::move(ips_)};
    for (counter_block& block : out.blocks) {
      sum_repeats(block.ranges, [](const range_count& each) { return word_pair{each.first, each.last}; });
      sum_repeats(block.branches, [](const branch_count& each) { return word_pair{each.from, each.to}; });
    }
    sum_repeats(out.ips, [](const address_count& each) { return word_pair{each.address}; });
    number_names_in_order(out, names);
    std::sort(out.blocks.begin(), out.blocks.end(), has_earlier_context);
    if (has_saturated_) warn(on_warning, fail(errc::overflow, {"a count stopped at its largest value"}));
    return out;
  }

 private:
  void add_block(counter_block block) {
    unspent_ += 2 * (sizeof block + key_of(block.frames).size() + key_of(block.call_sites).size());
    blocks_.push_back(std::move(block));
  }

  template <class Count>
  void append(std::vector<Count>& counts, const Count& each) {
    unspent_ += sizeof each;
    has_saturated_ |= each.count == max_u64;
    counts.push_back(each);
  }

  template <class Count, class Key>
  void sum_repeats(std::vector<Count>& counts, Key key) {
    if (counts.empty()) return;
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

  static void number_names_in_order(counters& out, const string_pool& names) {
    std::vector<std::uint32_t> numbers(names.size(), no_index);
    for (const counter_block& block : out.blocks) {
      for (const context_frame& frame : block.frames) numbers[frame.function] = 0;
    }
    std::vector<std::uint32_t> order(names.size());
    std::iota(order.begin(), order.end(), 0U);
    std::sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) { return names[a] < names[b]; });
    for (const std::uint32_t id : order) {
      if (numbers[id] == no_index) continue;
      numbers[id] = static_cast<std::uint32_t>(out.names.size());
      out.names.emplace_back(names[id]);
    }
    for (counter_block& block : out.blocks) {
      for (context_frame& frame : block.frames) frame.function = numbers[frame.function];
    }
  }

  static bool has_earlier_context(const counter_block& a, const counter_block& b) noexcept {
    for (std::size_t i = 0; i < a.frames.size() && i < b.frames.size(); ++i) {
      const auto key = [](const context_frame& frame) {
        return word_pair{frame.function, join_halves(frame.line_offset, frame.discriminator)};
      };
      if (a.frames[i] != b.frames[i]) return key(a.frames[i]) < key(b.frames[i]);
    }
    for (std::size_t i = 0; i < a.call_sites.size() && i < b.call_sites.size(); ++i) {
      if (a.call_sites[i] != b.call_sites[i]) return a.call_sites[i] < b.call_sites[i];
    }
    return a.frames.size() + a.call_sites.size() < b.frames.size() + b.call_sites.size();
  }

  memory_budget budget_;
  std::uint64_t unspent_ = 0;
  bool has_saturated_ = false;
  string_pool contexts_;
  std::vector<counter_block> blocks_;
  std::vector<address_count> ips_;
};

}  // namespace profcore::inline v1::trace::detail
