#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/bolt/record_table.hpp"

namespace profcore::inline v1::bolt {

struct function_summary {
  std::string name = {};
  std::uint64_t executions = 0;  ///< In fdata, the sum of the branches to its offset 0.
  std::uint64_t weight = 0;      ///< As `weight_of`. In fdata, the branches that stay inside it, and its samples.
  std::uint64_t calls = 0;       ///< Those that it makes.
};

struct summary {
  std::vector<function_summary> functions = {};  ///< Heaviest first.
  std::uint64_t blocks = 0;                      ///< Listed in YAML.
  std::uint64_t records = 0;                     ///< Of fdata.
  std::uint64_t weight = 0;
  std::uint64_t calls = 0;
  std::uint64_t mispredicted = 0;
  std::uint64_t memory_events = 0;
};

/// Each figure runs from 0 for nothing in common to 1 for the same distribution: both profiles' counts are divided
/// by their totals, and the smaller share of each item is summed.
struct overlap_report {
  double edges = 0;                        ///< In fdata, branches and calls.
  double blocks = 0;                       ///< In fdata, what arrives at, or is sampled at, each address.
  double functions = 0;                    ///< By weight.
  std::uint64_t shared_functions = 0;      ///< Of one name and one body.
  std::uint64_t mismatched_functions = 0;  ///< Of one name and different bodies. They add nothing to the figures.
  std::uint64_t base_only_functions = 0;
  std::uint64_t test_only_functions = 0;
};

namespace detail {

inline void accumulate(std::uint64_t& total, std::uint64_t count) noexcept { total = saturating_add(total, count); }

inline bool is_call(const record& branch) noexcept {
  return branch.from.symbol != branch.to.symbol || branch.to.offset == 0;
}

/// One entry for each symbol that holds code, in the order of the symbols.
template <class = void>
void summarize_records(const profile& in, summary& out) {
  std::vector<function_summary> totals(in.symbols.size());
  const auto at = [&](const basic_site<std::uint32_t>& site) -> function_summary* {
    if (site.kind == site_kind::no_symbol || site.symbol >= totals.size()) return nullptr;
    if (totals[site.symbol].name.empty()) totals[site.symbol].name = in.symbols[site.symbol];
    return &totals[site.symbol];
  };
  for (const record& each : in.records) {
    accumulate(each.type == record_type::memory ? out.memory_events : out.mispredicted,
               each.type == record_type::memory ? each.count : each.mispredicted);
    if (each.type == record_type::memory) continue;
    const bool calls = each.type == record_type::branch && is_call(each);
    if (function_summary* from = at(each.from)) accumulate(calls ? from->calls : from->weight, each.count);
    function_summary* const to = calls ? at(each.to) : nullptr;
    if (to != nullptr && each.to.offset == 0) accumulate(to->executions, each.count);
  }
  for (function_summary& each : totals) {
    if (!each.name.empty()) out.functions.push_back(std::move(each));
  }
}

/// Each block's count, by id: the largest of what it records, what arrives and what leaves.
template <class = void>
table<std::uint64_t, std::uint64_t> block_counts(const function& in) {
  table<std::uint64_t, std::uint64_t> counts;
  for (const block& each : in.blocks) {
    for (const successor& edge : each.successors) accumulate(counts[edge.block], edge.count);
  }
  for (const block& each : in.blocks) {
    std::uint64_t leaving = 0, &count = counts[each.id];
    for (const successor& edge : each.successors) accumulate(leaving, edge.count);
    for (const std::uint64_t own : {leaving, each.executions, each.events}) count = own > count ? own : count;
  }
  return counts;
}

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

  void add(std::size_t side, const key& item, std::uint64_t count) {
    counts_[item].of[side] += static_cast<double>(count);
    totals_.of[side] += static_cast<double>(count);
  }

  double overlap() const noexcept {
    if (totals_.of[0] == 0 || totals_.of[1] == 0) return 0;
    double sum = 0;
    for (const auto& each : counts_) {
      const double base = each.value.of[0] / totals_.of[0], test = each.value.of[1] / totals_.of[1];
      sum += base < test ? base : test;
    }
    return sum < 1 ? sum : 1;
  }

 private:
  struct both {
    double of[2] = {};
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
      const auto& arrival = each.type == record_type::branch ? each.to : each.from;
      blocks_.add(side, {ids[arrival.symbol], arrival.offset}, each.count);
      if (each.type == record_type::sample) continue;
      edges_.add(side, {ids[each.from.symbol] << 32 | ids[each.to.symbol], each.from.offset, each.to.offset},
                 each.count);
    }
    summary totals;
    summarize_records(in, totals);
    for (const function_summary& each : totals.functions) {
      functions_.add(side, {version_of(side, each.name, {})}, each.weight);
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
    }
    return out;
  }

 private:
  struct presence {
    word_pair version[2];
    bool in[2] = {};
  };

  /// A number that the two sides share only if they have the same body under this name.
  std::uint64_t version_of(std::size_t side, std::string_view name, word_pair version) {
    const std::uint64_t id = names_.intern(name);
    presence& seen = versions_[id];
    seen.in[side] = true;
    seen.version[side] = version;
    return id * 2 + (seen.version[0] == version ? 0 : 1);
  }

  void add(std::size_t side, const function& in) {
    const std::uint64_t owner = version_of(side, in.name, {in.hash, in.block_count});
    functions_.add(side, {owner}, weight_of(in));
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

template <class = void>
summary summarize(const profile& counted) {
  summary out;
  out.records = counted.records.size();
  detail::summarize_records(counted, out);
  for (const function& each : counted.functions) {
    function_summary totals{each.name, each.executions, weight_of(each)};
    out.blocks += each.blocks.size();
    for (const block& part : each.blocks) {
      for (const successor& edge : part.successors) detail::accumulate(out.mispredicted, edge.mispredicted);
      for (const call& site : part.calls) {
        detail::accumulate(totals.calls, site.count);
        detail::accumulate(out.mispredicted, site.mispredicted);
      }
    }
    out.functions.push_back(std::move(totals));
  }
  for (const function_summary& each : out.functions) {
    detail::accumulate(out.weight, each.weight);
    detail::accumulate(out.calls, each.calls);
  }
  detail::sort(out.functions, [](const function_summary& a, const function_summary& b) {
    return a.weight != b.weight ? a.weight > b.weight : a.name < b.name;
  });
  return out;
}

/// Compares two profiles of one format.
template <class = void>
result<overlap_report> overlap(const profile& base, const profile& test) {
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
