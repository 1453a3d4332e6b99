#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "profcore/detail/base/wide_sum.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/sample/summarizer.hpp"
#include "profcore/sample/layout.hpp"
#include "profcore/sample/summary.hpp"

namespace profcore::inline v1::sample {

PROFCORE_DEFINITION std::uint64_t max_count(const function& samples) noexcept {
  std::uint64_t largest = 0;
  detail::walk(samples, [&](const function& each) {
    for (const body_line& line : each.body) largest = std::max(largest, line.count);
  });
  return largest;
}

PROFCORE_DEFINITION summary summarize(const profile& samples, std::span<const std::uint32_t> cutoffs) {
  if (detail::has_contexts(samples)) {
    profile flat{.kind = samples.kind, .functions = samples.functions};
    flatten(flat);
    return summarize(flat, cutoffs);
  }
  detail::summarizer counts;
  for (const function& each : samples.functions) counts.add(each);
  return counts.finish(cutoffs);
}

PROFCORE_DEFINITION hot_list hot_functions(const profile& samples) {
  hot_list hot{summarize(samples).threshold(hot_cutoff)};
  detail::wide_sum total, hot_total;
  for (const function& each : samples.functions) total += each.total;
  for (const function* each : hottest_first(samples)) {
    const std::uint64_t largest = max_count(*each);
    if (largest < hot.threshold) continue;
    hot_total += each->total;
    const bool has_head = samples.kind.context_sensitive && each->head != 0;
    hot.functions.push_back({each, largest, has_head ? each->head : estimate_entry_count(*each),
                             detail::wide_sum(each->total).percent_of(total)});
  }
  hot.total = total.saturated();
  hot.hot_total = hot_total.saturated();
  hot.hot_share = hot_total.share_of(total);
  return hot;
}

}  // namespace profcore::inline v1::sample
