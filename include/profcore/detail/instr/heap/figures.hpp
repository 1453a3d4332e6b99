#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/instr/counts.hpp"
#include "profcore/instr/heap_profile.hpp"

namespace profcore::inline v1::instr::detail {

/// What two measurements of one call stack make together.
enum class joined_by : std::uint8_t { sum, least, most, later };

struct figure_field {
  std::string_view name;                 // In YAML.
  std::uint64_t heap_figures::* member;  // Null for the address of the histogram, which means nothing in a file.
  std::uint8_t width;
  joined_by rule;
  bool guides_compiler = false;
};

/// In the order of a raw profile. An indexed one names each by its place here, from 1.
inline constexpr figure_field figure_fields[] = {
    {"AllocCount", &heap_figures::blocks, 4, joined_by::sum, true},
    {"TotalAccessCount", &heap_figures::total_accesses, 8, joined_by::sum},
    {"MinAccessCount", &heap_figures::min_accesses, 8, joined_by::least},
    {"MaxAccessCount", &heap_figures::max_accesses, 8, joined_by::most},
    {"TotalSize", &heap_figures::total_size, 8, joined_by::sum, true},
    {"MinSize", &heap_figures::min_size, 4, joined_by::least},
    {"MaxSize", &heap_figures::max_size, 4, joined_by::most},
    {"AllocTimestamp", &heap_figures::last_allocated_at, 4, joined_by::later},
    {"DeallocTimestamp", &heap_figures::last_freed_at, 4, joined_by::later},
    {"TotalLifetime", &heap_figures::total_lifetime, 8, joined_by::sum, true},
    {"MinLifetime", &heap_figures::min_lifetime, 4, joined_by::least},
    {"MaxLifetime", &heap_figures::max_lifetime, 4, joined_by::most},
    {"AllocCpuId", &heap_figures::last_allocating_cpu, 4, joined_by::later},
    {"DeallocCpuId", &heap_figures::last_freeing_cpu, 4, joined_by::later},
    {"NumMigratedCpu", &heap_figures::migrations, 4, joined_by::sum},
    {"NumLifetimeOverlaps", &heap_figures::lifetime_overlaps, 4, joined_by::sum},
    {"NumSameAllocCpu", &heap_figures::same_allocating_cpu, 4, joined_by::sum},
    {"NumSameDeallocCpu", &heap_figures::same_freeing_cpu, 4, joined_by::sum},
    {"DataTypeId", &heap_figures::data_type, 8, joined_by::later},
    {"TotalAccessDensity", &heap_figures::total_density, 8, joined_by::sum},
    {"MinAccessDensity", &heap_figures::min_density, 4, joined_by::least},
    {"MaxAccessDensity", &heap_figures::max_density, 4, joined_by::most},
    {"TotalLifetimeAccessDensity", &heap_figures::total_lifetime_density, 8, joined_by::sum, true},
    {"MinLifetimeAccessDensity", &heap_figures::min_lifetime_density, 4, joined_by::least},
    {"MaxLifetimeAccessDensity", &heap_figures::max_lifetime_density, 4, joined_by::most},
    {"AccessHistogramSize", &heap_figures::histogram_size, 4, joined_by::most},
    {"AccessHistogram", nullptr, 8, joined_by::later},
};
inline constexpr std::size_t figure_count = std::size(figure_fields);

constexpr std::uint64_t value_of(const heap_figures& figures, const figure_field& field) noexcept {
  return field.member != nullptr ? figures.*field.member : 0;
}

constexpr std::uint64_t largest_value(const figure_field& field) noexcept {
  return field.width == 4 ? 0xffffffff : max_u64;
}

inline void read_figure(cursor& in, const figure_field& field, heap_figures& figures) noexcept {
  const std::uint64_t value =
      field.width == 4 ? in.u32("figures of an allocation") : in.u64("figures of an allocation");
  if (field.member != nullptr) figures.*field.member = value;
}

}  // namespace profcore::inline v1::instr::detail
