#pragma once

#include <cstdint>
#include <span>

#include "profcore/detail/instr/lanes.hpp"
#include "profcore/detail/instr/merge/record_table.hpp"

namespace profcore::inline v1::instr::detail {

/// The records of one name, by their positions in a `record_source`.
struct name_group {
  std::uint32_t first, end;
};

/// All of most records. Unlike a `record`, it fits in registers.
struct record_core {
  std::string_view name;
  std::uint64_t name_hash, hash;
  std::span<const std::uint64_t> counters;
  bool has_extras;

  bool is_context_sensitive() const noexcept { return record{.hash = hash}.is_context_sensitive(); }
};

inline record_core core_of(const record& each) noexcept {
  return {each.name, each.name_hash, each.hash, each.counters,
          (each.bitmap.size() | each.uniformity.size() | each.sites_by_kind[0].size() |
           each.sites_by_kind[1].size() | each.sites_by_kind[2].size()) != 0};
}

/// Records, or the sums of a merge in their place. A record takes nearly as much memory as what it is a view of, so
/// whatever can do without a `profile` takes one of these.
class record_source {
 public:
  explicit record_source(std::span<const record> records) noexcept : records_(records) {}
  explicit record_source(std::span<function_sum* const> sums) noexcept : sums_(sums) {}

  std::size_t size() const noexcept { return records_.size() + sums_.size(); }
  PROFCORE_DETAIL_ALWAYS_INLINE record operator[](std::size_t i) const noexcept {
    return sums_.empty() ? records_[i] : sums_[i]->view();
  }
  PROFCORE_DETAIL_ALWAYS_INLINE record_core core(std::size_t i) const noexcept {
    if (sums_.empty()) return core_of(records_[i]);
    function_sum& sum = *sums_[i];
    return {sum.name, sum.name_hash, sum.hash, sum.counters(), sum.has_extras};
  }
  std::string_view name(std::size_t i) const noexcept { return sums_.empty() ? records_[i].name : sums_[i]->name; }
  std::uint64_t name_hash(std::size_t i) const noexcept {
    return sums_.empty() ? records_[i].name_hash : sums_[i]->name_hash;
  }

  /// The record, if it is one that lasts.
  const record* lasting(std::size_t i) const noexcept { return sums_.empty() ? &records_[i] : nullptr; }

  /// What `operator[]` reads first.
  const void* address(std::size_t i) const noexcept {
    return sums_.empty() ? static_cast<const void*>(&records_[i]) : sums_[i];
  }

  /// For a pass in order: asks for the memory of a record some way after `i`.
  PROFCORE_DETAIL_ALWAYS_INLINE void look_ahead(std::size_t i) const noexcept {
    if (i + 24 < size()) prefetch(address(i + 24), 128);
    if (i + 12 < records_.size()) prefetch(records_[i + 12].counters.data());
  }

  /// Asks for the name and the counters of a record whose `address` has arrived. A loop over their lines would
  /// mispredict as often as the copy does.
  PROFCORE_DETAIL_ALWAYS_INLINE void fetch_parts(std::size_t i) const noexcept {
    const record_core each = core(i);
    prefetch(each.counters.data() + each.counters.size() / 2);
    prefetch(each.counters.data() + each.counters.size());
    prefetch(each.name.data());
    prefetch(each.name.data() + std::min<std::size_t>(each.name.size(), 64));
    prefetch(each.name.data() + std::min<std::size_t>(each.name.size(), 128));
    prefetch(each.name.data() + each.name.size());
  }

  bool shares_name_with_previous(std::size_t i) const noexcept {
    return i != 0 && name_hash(i) == name_hash(i - 1) && name(i) == name(i - 1);
  }

 private:
  std::span<const record> records_;
  std::span<function_sum* const> sums_;
};

/// The groups of a source whose namesakes are adjacent, in its order. `wants(lane, group)` sees each, and picks.
template <class Wants>
large_vector<name_group> group_by_name(const record_source& source, const lanes& threads, Wants wants) {
  large_vector<name_group> groups(source.size());
  threads.for_slices(source.size(), [&](std::size_t lane, std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      source.look_ahead(i);
      groups[i] = {0, 0};
      if (source.shares_name_with_previous(i)) continue;
      name_group group{static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(i + 1)};
      while (group.end < source.size() && source.shares_name_with_previous(group.end)) ++group.end;
      if (wants(lane, group)) groups[i] = group;
    }
  });
  std::erase_if(groups, [](name_group each) { return each.end == 0; });
  return groups;
}

}  // namespace profcore::inline v1::instr::detail
