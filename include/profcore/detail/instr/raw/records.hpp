#pragma once

// The loop that hands the records of a raw file to a sink. It is compiled with the sink, so that no record costs a
// call through a pointer.

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/instr/impossible_counts.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/counter_policy.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr::detail {

struct raw_function {
  static constexpr std::size_t no_uniform = ~std::size_t{0};

  std::string_view name;
  std::uint64_t name_hash = 0, hash = 0;
  std::size_t counter_offset = 0;  // In bytes. A timestamp, if there is one, lies just before it.
  std::size_t bitmap_offset = 0, uniform_offset = no_uniform;
  std::uint32_t counters = 0, bitmap_bytes = 0;
  std::uint16_t sites[value_kind_count] = {};
};

/// One module of a raw file, decoded and checked.
struct raw_records {
  std::vector<raw_function> functions;
  std::vector<value_site> sites;  // Of all functions, in order.
  byte_span counters, bitmaps, uniform_counters;
  std::endian order = std::endian::little;
  std::size_t counter_width = 8, most_counters = 0;
  byte_buffer names;  // That the functions point into.
};

struct raw_file {
  std::vector<raw_records> modules;
  metadata facts;
  std::vector<value_count> values;  // That the sites point into.
  byte_buffer content;              // Of the file, unless its stream holds that.
};

/// Returns the counts or-ed together.
template <counter_policy Counter>
PROFCORE_DETAIL_ALWAYS_INLINE std::uint64_t load_counters(const std::byte* stored, std::endian order,
                                                          std::span<std::uint64_t> out) noexcept {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < out.size(); ++i) bits |= out[i] = Counter::load(stored + i * Counter::width, order);
  return bits;
}

/// A block of GPU code is uniform if all threads of a wave took it in nine of ten runs.
inline void derive_uniformity(std::span<const std::uint64_t> counters, const std::byte* uniform_counters,
                              std::endian order, std::vector<std::uint8_t>& bits) {
  bits.assign((counters.size() + 7) / 8, 0xff);
  for (std::size_t i = 0; i < counters.size(); ++i) {
    if (load<std::uint64_t>(uniform_counters + 8 * i, order) < counters[i] - counters[i] / 10)
      bits[i / 8] &= static_cast<std::uint8_t>(~(1U << i % 8));
  }
}

/// With `IsUsual`, the module is little-endian and not of GPU code.
template <counter_policy Counter, bool IsUsual, record_sink<record> Take>
PROFCORE_DETAIL_NOINLINE result<void> for_each_raw_record_of(const raw_records& module, impossible_counts& suspects,
                                                             Take& take) {
  std::vector<std::uint64_t> scratch(module.most_counters);
  std::vector<std::uint8_t> uniformity;
  const value_site* sites = module.sites.data();
  const std::byte* const counters = module.counters.data();
  const auto* const bitmaps = reinterpret_cast<const std::uint8_t*>(module.bitmaps.data());
  const std::endian order = IsUsual ? std::endian::little : module.order;
  for (const raw_function& function : module.functions) {
    const std::span<std::uint64_t> counts(scratch.data(), function.counters);
    if (load_counters<Counter>(counters + function.counter_offset, order, counts) > largest_count_of_a_run)
        [[unlikely]]
      suspects.look_at({.name = function.name, .counters = counts});
    const auto next_sites = [&](value_kind kind) {
      const std::size_t size = function.sites[static_cast<std::size_t>(kind)];
      return std::span(std::exchange(sites, sites + size), size);
    };
    const bool is_for_gpu = !IsUsual && function.uniform_offset != raw_function::no_uniform;
    if (is_for_gpu) derive_uniformity(counts, &module.uniform_counters[function.uniform_offset], order, uniformity);
    const record each{
        function.name,
        function.hash,
        counts,
        {bitmaps + function.bitmap_offset, function.bitmap_bytes},
        is_for_gpu ? uniformity : std::span<const std::uint8_t>(),
        {next_sites(value_kind::call_target), next_sites(value_kind::memop_size), next_sites(value_kind::vtable)},
        function.name_hash};
    PROFCORE_DETAIL_TRY(deliver(take, each));
  }
  return {};
}

template <counter_policy Counter, record_sink<record> Take>
result<void> for_each_raw_record(const raw_records& module, impossible_counts& suspects, Take& take) {
  if (module.order == std::endian::little && module.uniform_counters.empty())
    return for_each_raw_record_of<Counter, true>(module, suspects, take);
  return for_each_raw_record_of<Counter, false>(module, suspects, take);
}

}  // namespace profcore::inline v1::instr::detail
