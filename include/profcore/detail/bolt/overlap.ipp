#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/bolt/summary.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/bolt/model.hpp"

namespace profcore::inline v1::bolt {

namespace detail {

/// The counts of two profiles side by side.
template <class = void>
class share_table {
 public:
  struct key {
    std::uint64_t owner, first = 0, second = 0;

    std::uint64_t hash(std::uint64_t seed) const noexcept {
      return hash_words(hash_words(seed, owner), first, second);
    }
    bool operator==(const key&) const = default;
  };

  void add(std::size_t side, const key& item, wide_sum count) {
    counts_[item].of[side] += count;
    totals_.of[side] += count;
  }

  double share_of(std::size_t side, const key& item) const noexcept {
    const both* const found = counts_.find(item);
    return found == nullptr ? 0 : found->of[side].share_of(totals_.of[side]);
  }

  double overlap() const noexcept {
    double sum = 0;
    for (const auto& each : counts_)
      sum += std::min(each.value.of[0].share_of(totals_.of[0]), each.value.of[1].share_of(totals_.of[1]));
    return std::min(sum, 1.0);
  }

 private:
  struct both {
    wide_sum of[2] = {};
  };
  table<key, both> counts_;
  both totals_;
};

template <class = void>
class overlap_counter {
 public:
  void add(std::size_t side, const profile& in) {
    for (const function& each : in.functions) add(side, each);
    std::vector<std::uint64_t> ids;
    ids.reserve(in.symbols.size());
    for (const std::string& name : in.symbols) ids.push_back(names_.intern(name));
    for (const record& each : in.records) {
      if (each.type == record_type::memory) continue;
      add_to_function(side, in, each);
      const auto& arrival = each.type == record_type::branch ? each.to : each.from;
      blocks_.add(side, {ids[arrival.symbol], arrival.offset}, each.count);
      if (each.type == record_type::sample) continue;
      edges_.add(side, {ids[each.from.symbol] << 32 | ids[each.to.symbol], each.from.offset, each.to.offset},
                 each.count);
    }
  }

  overlap_report finish() const {
    overlap_report out{edges_.overlap(), blocks_.overlap(), functions_.overlap()};
    for (const auto& each : versions_) {
      const presence& seen = each.value;
      ++(!seen.in[1]                          ? out.base_only_functions
         : !seen.in[0]                        ? out.test_only_functions
         : seen.version[0] == seen.version[1] ? out.shared_functions
                                              : out.mismatched_functions);
      if (seen.in[0] && seen.in[1] && seen.version[0] == seen.version[1]) continue;
      out.unshared.push_back({std::string(names_[static_cast<std::uint32_t>(each.key)]), seen.in[0], seen.in[1],
                              functions_.share_of(0, {seen.owner[0]}), functions_.share_of(1, {seen.owner[1]})});
    }
    stable_sort_by(out.unshared, [](const unshared_function& a, const unshared_function& b) {
      const double left = std::max(a.base_share, a.test_share), right = std::max(b.base_share, b.test_share);
      return left != right ? left > right : a.name < b.name;
    });
    return out;
  }

 private:
  struct presence {
    word_pair version[2];
    bool in[2] = {};
    std::uint64_t owner[2] = {max_u64, max_u64};
  };

  /// A number that the two sides share only if they have the same body under this name.
  std::uint64_t version_of(std::size_t side, std::string_view name, word_pair version) {
    const std::uint64_t id = names_.intern(name);
    presence& seen = versions_[id];
    seen.in[side] = true;
    seen.version[side] = version;
    return seen.owner[side] = id * 2 + (seen.version[0] == version ? 0 : 1);
  }

  /// In fdata, a function is a symbol that a record starts in or calls.
  void add_to_function(std::size_t side, const profile& in, const record& each) {
    const bool calls = each.type == record_type::branch && is_call(each);
    if (each.from.kind != site_kind::no_symbol)
      functions_.add(side, {version_of(side, in.symbols[each.from.symbol], {})}, calls ? 0 : each.count);
    if (calls && each.to.kind != site_kind::no_symbol) version_of(side, in.symbols[each.to.symbol], {});
  }

  void add(std::size_t side, const function& in) {
    const std::uint64_t owner = version_of(side, in.name, {in.hash, in.block_count});
    functions_.add(side, {owner}, whole_weight_of(in));
    for (const auto& each : block_counts(in)) blocks_.add(side, {owner, each.key}, each.value);
    for (const block& each : in.blocks) {
      for (const successor& edge : each.successors) edges_.add(side, {owner, each.id, edge.block}, edge.count);
    }
  }

  string_pool names_;
  table<std::uint64_t, presence> versions_;
  share_table<> edges_, blocks_, functions_;
};

}  // namespace detail

PROFCORE_DEFINITION result<overlap_report> overlap(const profile& base, const profile& test) {
  if (base.format != test.format) {
    return detail::fail(errc::incompatible,
                        {to_string(base.format), " cannot be compared with ", to_string(test.format)});
  }
  if (base.format == file_format::bolt_yaml && base.header.dfs_order != test.header.dfs_order) {
    return detail::fail(errc::incompatible, {"the profiles number their blocks differently (dfs-order)"});
  }
  PROFCORE_DETAIL_TRY(detail::check_records(base));
  PROFCORE_DETAIL_TRY(detail::check_records(test));
  detail::overlap_counter<> counter;
  counter.add(0, base);
  counter.add(1, test);
  return counter.finish();
}

}  // namespace profcore::inline v1::bolt
