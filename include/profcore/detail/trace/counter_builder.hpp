#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/sort.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/trace/counters.hpp"
#include "profcore/trace/records.hpp"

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
  std::uint32_t block_of(const std::vector<context_frame>& frames, bool was_inlined) {
    const std::uint32_t id = contexts_.intern(key_of(frames));
    if (id == blocks_.size()) blocks_.push_back({.frames = frames});
    blocks_[id].was_inlined = blocks_[id].was_inlined || was_inlined;
    return id;
  }
  std::uint32_t block_of(const std::vector<std::uint64_t>& call_sites) {
    const std::uint32_t id = contexts_.intern(key_of(call_sites));
    if (id == blocks_.size()) blocks_.push_back({.call_sites = call_sites});
    return id;
  }

  void add(std::uint32_t block, const range_count& range) { blocks_[block].ranges.push_back(range); }
  void add(std::uint32_t block, const branch_count& taken) { blocks_[block].branches.push_back(taken); }
  void add(const address_count& ip) { ips_.push_back(ip); }

  /// `names` are those that the frames refer to.
  counters finish(const code_layout& layout, context_form form, const string_pool& names) && {
    counters out{layout, form, std::move(blocks_), {}, std::move(ips_)};
    for (counter_block& block : out.blocks) {
      sum_repeats(block.ranges, [](const range_count& each) { return word_pair{each.first, each.last}; });
      sum_repeats(block.branches, [](const branch_count& each) { return word_pair{each.from, each.to}; });
    }
    sum_repeats(out.ips, [](const address_count& each) { return word_pair{each.address}; });
    number_names_in_order(out, names);
    sort(out.blocks, has_earlier_context);
    return out;
  }

 private:
  template <class Count, class Key>
  static void sum_repeats(std::vector<Count>& counts, Key key) {
    if (counts.empty()) return;
    sort(counts, [&](const Count& a, const Count& b) { return key(a) < key(b); });
    Count* kept = counts.data();
    for (const Count& each : std::span(counts).subspan(1)) {
      if (key(each) != key(*kept)) {
        *++kept = each;
        continue;
      }
      kept->count = saturating_add(kept->count, each.count);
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
    for (const std::uint32_t id : sorted_order(names.size(), [&](auto a, auto b) { return names[a] < names[b]; })) {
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

  string_pool contexts_;
  std::vector<counter_block> blocks_;
  std::vector<address_count> ips_;
};

}  // namespace profcore::inline v1::trace::detail
