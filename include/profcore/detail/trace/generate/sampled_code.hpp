#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/trace/generate/code_sizes.hpp"

namespace profcore::inline v1::trace::detail {

/// The addresses that counters mention, each once.
template <class = void>
std::vector<std::uint64_t> sampled_addresses(const counters& counts) {
  table<std::uint64_t, bool> seen;
  std::vector<std::uint64_t> addresses;
  const auto want = [&](std::uint64_t address) {
    if (address != external_address && seen.insert(address).is_new) addresses.push_back(address);
  };
  for (const counter_block& block : counts.blocks) {
    for (const std::uint64_t call : block.call_sites) want(call);
    for (const range_count& range : block.ranges) want(range.first);
    for (const branch_count& taken : block.branches) {
      want(taken.from);
      want(taken.to);
    }
  }
  for (const address_count& ip : counts.ips) want(ip.address);
  return addresses;
}

/// Measures every part of the functions that hold `addresses`, whose probes are `probes`.
template <class = void>
result<code_sizes<>> measure_functions(code_ref code, std::span<const std::uint64_t> addresses,
                                       std::span<const probe> probes) {
  std::vector<function_range> parts, found;
  table<std::uint64_t, bool> listed;
  for (const std::uint64_t address : addresses) {
    const result<function_range> function = code.function_at(address);
    if (!function) return function.error();
    if (function->name.empty() || listed.find(function->begin) != nullptr) continue;
    found = {*function};
    PROFCORE_DETAIL_TRY(code.parts_of(*function, found));
    for (const function_range& part : found) {
      if (part.begin < part.end && listed.insert(part.begin).is_new) parts.push_back(part);
    }
  }
  code_sizes<> sizes;
  const result<void> measured = sizes.add_code(code, parts);
  // A build with probes may have no DWARF. Its functions then all count as small.
  if (!measured && !(code.uses_probes() && measured.error().code() == errc::needs_binary)) return measured.error();
  sizes.add_probes(probes);
  return sizes;
}

/// The share of the samples in code that the debug information does not describe.
template <class = void>
result<double> undescribed_percent(code_ref code, const counters& counts) {
  table<std::uint64_t, bool> is_described;
  double total = 0, lost = 0;
  const auto add = [&](std::uint64_t address, std::uint64_t count) -> result<void> {
    const auto [known, is_new] = is_described.insert(address);
    if (is_new) {
      const result<function_range> function = code.function_at(address);
      if (!function) return function.error();
      known = !function->name.empty();
    }
    total += static_cast<double>(count);
    lost += known ? 0 : static_cast<double>(count);
    return {};
  };
  for (const counter_block& block : counts.blocks) {
    for (const range_count& range : block.ranges) PROFCORE_DETAIL_TRY(add(range.first, range.count));
  }
  for (const address_count& ip : counts.is_branchless() ? counts.ips : std::span<const address_count>{})
    PROFCORE_DETAIL_TRY(add(ip.address, ip.count));
  return total > 0 ? 100 * lost / total : 0;
}

/// Those samples are lost, which matters if they are many.
inline void warn_of_undescribed(const code_layout& layout, double percent, const warning_handler& on_warning) {
  if (percent <= 1) return;
  warn(on_warning, fail(errc::data_loss,
                        {static_cast<unsigned>(percent), "% of the counts in ", quoted{layout.name},
                         " lie in no function that it describes, and are left out; compile all of it with -g"}));
}

}  // namespace profcore::inline v1::trace::detail
