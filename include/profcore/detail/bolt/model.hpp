// What the parts of the BOLT family know of its model.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/bolt/profile.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/base/wide_sum.hpp"

namespace profcore::inline v1::bolt::detail {

using namespace profcore::detail;

/// What fdata calls a place outside the binary.
inline constexpr std::string_view unknown_symbol = "[unknown]";

inline void accumulate(std::uint64_t& total, std::uint64_t count) noexcept { total = saturating_add(total, count); }

inline bool is_call(const record& branch) noexcept {
  return branch.from.symbol != branch.to.symbol || branch.to.offset == 0;
}

inline bool can_spell_symbol(std::string_view name) noexcept {
  constexpr std::size_t absent = std::string_view::npos;
  return !name.empty() && name.find('\n') == absent && name.find('\r') == absent && name.find('\0') == absent;
}

/// Whether each record's symbols are in the profile, and its type suits the header.
template <class = void>
result<void> check_records(const profile& input) {
  for (const record& each : input.records) {
    const bool is_sample = each.type == record_type::sample;
    if (each.from.symbol >= input.symbols.size() || (!is_sample && each.to.symbol >= input.symbols.size())) {
      return fail(errc::invalid_argument, {"a record refers to a symbol that the profile lacks"});
    }
    if (input.header.lists_symbols &&
        (each.type != record_type::branch || each.from.kind != site_kind::no_symbol || each.to.offset != 0)) {
      return fail(errc::invalid_argument, {"fdata that lists_symbols holds only calls from outside the binary"});
    }
    if (each.type != record_type::memory && is_sample != input.header.has_samples) {
      return fail(errc::invalid_argument,
                  {"fdata holds samples if the header has_samples, and branches otherwise"});
    }
  }
  for (const std::string& name : input.symbols) {
    if (!can_spell_symbol(name)) return fail(errc::invalid_argument, {"fdata cannot hold the name ", quoted{name}});
  }
  return {};
}

/// `weight_of`, without its limit.
template <class = void>
wide_sum whole_weight_of(const function& counted) noexcept {
  wide_sum total;
  for (const block& each : counted.blocks) {
    total += each.events;
    for (const successor& edge : each.successors) total += edge.count;
  }
  return total;
}

/// Each block's count, by id: the largest of what it records, what arrives and what leaves.
template <class = void>
table<std::uint64_t, wide_sum> block_counts(const function& in) {
  table<std::uint64_t, wide_sum> counts;
  for (const block& each : in.blocks) {
    for (const successor& edge : each.successors) counts[edge.block] += edge.count;
  }
  for (const block& each : in.blocks) {
    wide_sum leaving, &count = counts[each.id];
    for (const successor& edge : each.successors) leaving += edge.count;
    count = std::max({count, leaving, wide_sum(std::max(each.executions, each.events))});
  }
  return counts;
}

/// Puts blocks in order of id, and returns one whose id is there twice, or null.
template <class = void>
const block* sort_blocks(std::vector<block>& blocks) {
  stable_sort_by(blocks, [](const block& a, const block& b) { return a.id < b.id; });
  const auto twice = std::ranges::adjacent_find(blocks, {}, &block::id);
  return twice == blocks.end() ? nullptr : &*twice;
}

}  // namespace profcore::inline v1::bolt::detail
