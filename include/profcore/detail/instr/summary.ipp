#pragma once

#include <algorithm>

#include "profcore/detail/instr/write/summary_builder.hpp"
#include "profcore/instr/hot_functions.hpp"

namespace profcore::inline v1::instr {

PROFCORE_DEFINITION summary summarize(std::span<const record> records, std::span<const std::uint32_t> cutoffs) {
  detail::summary_builder<> builder;
  for (const record& each : records) builder.add(each.counters);
  return builder.finish(cutoffs);
}

PROFCORE_DEFINITION result<std::uint64_t> hot_threshold(const summary& figures) {
  constexpr std::uint32_t hot_share = 990000;
  for (const cutoff_entry& entry : figures.cutoffs) {
    if (entry.cutoff >= hot_share) return entry.min_count;
  }
  return detail::fail(errc::invalid_argument, {"the list of hot functions needs a cutoff of at least ", hot_share});
}

PROFCORE_DEFINITION std::vector<record> hottest(std::span<const record> records, const hot_options& options) {
  std::vector<detail::word_pair> order;
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (const std::uint64_t count = records[i].max_count(); count >= options.min_count)
      order.push_back({~count, i});
  }
  std::vector<record> listed(std::min(order.size(), options.max_functions));
  std::partial_sort(order.begin(), order.begin() + std::ssize(listed), order.end());
  for (std::size_t i = 0; i < listed.size(); ++i) listed[i] = records[detail::to_size(order[i].second)];
  return listed;
}

}  // namespace profcore::inline v1::instr
