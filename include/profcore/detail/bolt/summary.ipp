#pragma once

#include <utility>
#include <vector>

#include "profcore/bolt/summary.hpp"
#include "profcore/detail/bolt/model.hpp"

namespace profcore::inline v1::bolt {

namespace detail {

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

}  // namespace detail

PROFCORE_DEFINITION summary summarize(const profile& counted) {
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
  detail::stable_sort_by(out.functions, [](const function_summary& a, const function_summary& b) {
    return a.weight != b.weight ? a.weight > b.weight : a.name < b.name;
  });
  return out;
}

}  // namespace profcore::inline v1::bolt
