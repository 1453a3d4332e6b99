#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/instr/heap/stored_heap.hpp"
#include "profcore/detail/instr/merge/function_sum.hpp"
#include "profcore/instr/profile.hpp"

namespace profcore::inline v1::instr::detail {

/// What the inputs' versions say about the compilers that made them, in indexed versions.
struct provenance {
  std::uint32_t oldest = 0, newest = 0;  // Of the inputs that tell; 0 if none does.
  bool hashing_unknown = false;          // Some input fits both clang 21 and 22.
  bool before_12 = false, maybe_before_12 = false;
  // Clang 19 renumbered the bits of MC/DC bitmaps, and only a file's version says which numbering it has.
  bool bitmaps_of_18 = false, bitmaps_since_19 = false;
};

/// The memory that records are views of, and what a list knows but does not show.
struct record_memory {
  provenance origin;
  // The names without a record, by hash: the call targets of text, and the functions that a survey passed over.
  std::vector<std::pair<std::uint64_t, std::string_view>> other_names;
  sum_arena sums;
  stored_heap heap;
  arena copies;

  template <class = void>
  record keep(record view) {
    view.name = copies.copy(view.name);
    view.counters = copies.copy(view.counters);
    view.bitmap = copies.copy(view.bitmap);
    view.uniformity = copies.copy(view.uniformity);
    for (std::span<const value_site>& sites : view.sites_by_kind) {
      const std::span<value_site> kept = copies.copy(sites);
      for (value_site& site : kept) site = copies.copy(site);
      sites = kept;
    }
    return view;
  }
};

/// A list while it is built.
struct record_store {
  std::vector<record> records;
  metadata facts;
  record_memory memory;
};

struct list_access {
  template <class List>
  static List make(record_store store) {
    List list;
    list.records_ = std::move(store.records);
    list.metadata_ = std::move(store.facts);
    list.memory_ = make_owned<record_memory>(std::move(store.memory));
    return list;
  }

  static provenance origin_of(const record_list& list) noexcept {
    return list.memory_ ? list.memory_->origin : provenance{};
  }
  /// Null if it has none.
  static const stored_heap* heap_of(const record_list& list) noexcept {
    return list.memory_ && !list.memory_->heap.bytes.empty() ? &list.memory_->heap : nullptr;
  }
  static const record_memory* memory_of(const record_list& list) noexcept { return list.memory_.get(); }
};

/// What a merge holds for a record and for a value, apart from names and counters.
inline constexpr std::uint64_t value_overhead = 4 * sizeof(value_count);

/// Counts the records of one lane against the limit on the memory of the result that all lanes build.
class lane_budget {
 public:
  lane_budget(const limits& bounds, std::atomic<std::uint64_t>& of_all) noexcept
      : bounds_(&bounds), of_all_(&of_all) {}

  PROFCORE_DETAIL_ALWAYS_INLINE result<void> charge(const record& each) {
    std::uint64_t bytes =
        record_overhead + each.counters.size_bytes() + each.bitmap.size() + each.uniformity.size();
    for (const std::span<const value_site> sites : each.sites_by_kind) {
      for (const value_site site : sites) bytes += sizeof(value_site) + site.size() * value_overhead;
    }
    return charge(each.name, bytes);
  }

  PROFCORE_DETAIL_ALWAYS_INLINE result<void> charge(std::string_view name, std::uint64_t more_bytes) {
    pending_ += name.size() + more_bytes;
    if (pending_ + known_ <= bounds_->max_result_bytes && pending_ < (1 << 20)) [[likely]]
      return {};
    return check_at(name);
  }

  /// Lanes tell each other only now and then, so each calls this at the end.
  result<void> check() {
    known_ = *of_all_ += std::exchange(pending_, 0);
    memory_budget whole(*bounds_);
    if (whole.spend(known_)) return {};
    return whole.error({});
  }

 private:
  PROFCORE_DETAIL_COLD result<void> check_at(std::string_view name) {
    const result<void> fits = check();
    return fits ? fits : with_note(fits.error(), {", reached at the function ", quoted{name}});
  }

  const limits* bounds_;
  std::atomic<std::uint64_t>* of_all_;
  std::uint64_t pending_ = 0, known_ = 0;
};

}  // namespace profcore::inline v1::instr::detail
