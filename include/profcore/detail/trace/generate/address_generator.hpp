#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/trace/generate/inline_tree.hpp"
#include "profcore/detail/trace/generate/stretches.hpp"
#include "profcore/detail/trace/source_map.hpp"
#include "profcore/trace/generate_options.hpp"

namespace profcore::inline v1::trace::detail {

// Without branches, all that is known is how often each instruction was caught running.

/// The basic blocks that hold sampled addresses, by address, each with the count of its hottest instruction.
template <class = void>
result<std::vector<range_count>> sampled_blocks(code_ref code, std::span<const address_count> ips) {
  std::vector<range_count> blocks;
  std::vector<std::uint64_t> starts;  // Of the blocks of the function at hand, and its end.
  for (const auto& [address, count] : ips) {
    if (starts.empty() || address < starts.front() || address >= starts.back()) {
      const result<function_range> function = code.function_at(address);
      if (!function) return function.error();
      if (function->name.empty() || address < function->begin || address >= function->end) continue;
      starts = {function->begin, function->end};
      code.walk(function->begin, function->end - 1, [&](const instruction& each) {
        if (each.kind == instruction_kind::other || each.kind == instruction_kind::call) return true;
        for (const std::uint64_t start : {each.target, each.address + each.size}) {
          if (start > function->begin && start < function->end) starts.push_back(start);
        }
        return true;
      });
      std::sort(starts.begin(), starts.end());
    }
    const auto next = std::upper_bound(starts.begin(), starts.end(), address);
    if (blocks.empty() || blocks.back().first != *(next - 1)) blocks.push_back({*(next - 1), *next - 1});
    blocks.back().count = std::max(blocks.back().count, count);
  }
  return blocks;
}

/// Attributes sampled addresses to lines as AutoFDO does: a line has the count of its hottest instruction, and a
/// total is a number of samples. A line without samples is left out, not set to 0, since so few samples do not
/// prove it cold.
template <class = void>
result<std::vector<sample::function>> lines_of_addresses(code_ref code, std::span<const address_count> ips,
                                                         std::span<const range_count> blocks,
                                                         const generate_options& options) {
  const discriminator_codec codec{code.layout().has_flow_sensitive_discriminators};
  inline_tree<> tree;
  site_reader<> sites(code);
  const auto add_scope = [&](const source_site& call, std::string_view function) {
    return tree.add(call.scope, codec.location_of_copy(call), function);
  };
  for (const auto& [address, count] : ips) {
    const result<source_site> site = sites.read(address, add_scope);
    if (!site) return site.error();
    if (site->scope == no_index) continue;
    tree.count(site->scope, codec.location_of_copy(*site), codec.iterations(*site, count));
    increase(tree.nodes[site->scope].total, codec.iterations(*site, count));
  }
  // No call was seen, so the first block stands in for the calls of a function.
  for (const range_count& block : blocks) {
    const result<function_range> entered = function_entered_at(code, block.first);
    if (!entered) return entered.error();
    if (!entered->name.empty()) tree.nodes[tree.add(no_index, {}, entered->name)].head = block.count;
  }
  std::vector<function_range> all;
  if (options.fill_zero_for_all_functions) PROFCORE_DETAIL_TRY(code.all_functions(all));
  for (const function_range& each : all) tree.add(no_index, {}, each.name);
  inline_builder<> builder(counted_by::lines);
  builder.add(tree);
  return std::move(builder).finish(options.totals_from_lines);
}

}  // namespace profcore::inline v1::trace::detail
