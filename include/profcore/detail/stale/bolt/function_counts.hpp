// Arithmetic on all the counts of a BOLT function.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/bolt/function_table.hpp"
#include "profcore/detail/stale/bolt/build.hpp"

namespace profcore::inline v1::stale::detail {

template <class = void>
void scale(bolt::function& counted, double factor) noexcept {
  const auto multiply = [&](std::uint64_t& first, std::uint64_t& second) {
    for (std::uint64_t* each : {&first, &second}) *each = to_count(static_cast<double>(*each) * factor);
  };
  multiply(counted.executions, counted.external_entries);
  for (bolt::block& each : counted.blocks) {
    multiply(each.executions, each.events);
    for (bolt::call& site : each.calls) multiply(site.count, site.mispredicted);
    for (bolt::successor& edge : each.successors) multiply(edge.count, edge.mispredicted);
  }
}

/// Just `first`, if the two disagree on what the function's code is.
template <class = void>
bolt::function sum_of(bolt::function first, bolt::function second) {
  bolt::detail::function_table<> sum;
  for (bolt::function* each : {&first, &second}) {
    std::vector<bolt::function> input;
    input.push_back(std::move(*each));
    if (!sum.add(input, 1, {})) break;
  }
  return std::move(sum.sums(false).front());
}

template <class = void>
double instructions_per_call(const bolt::function& counted) {
  auto counts = bolt::detail::block_counts(counted);
  double total = 0;
  for (const bolt::block& each : counted.blocks) total += counts[each.id].real() * each.instructions;
  return total / static_cast<double>(counted.executions);
}

/// How often it was entered, but for its calls to itself.
template <class = void>
double entries_from_others(const bolt::function& counted) noexcept {
  std::uint64_t entries = counted.executions;
  for (const bolt::block& each : counted.blocks) {
    for (const bolt::call& site : each.calls)
      entries -= site.callee == counted.id ? std::min(site.count, entries) : 0;
  }
  return static_cast<double>(entries);
}

}  // namespace profcore::inline v1::stale::detail
