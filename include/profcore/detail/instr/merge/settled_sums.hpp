#pragma once

#include "profcore/detail/instr/merge/name_order.hpp"
#include "profcore/detail/instr/read/record_store.hpp"

namespace profcore::inline v1::instr::detail {

/// The result of a merge, before it is sorted and made a `profile`. Writing and comparing need neither.
struct settled_sums {
  sum_list sums;  // As `settlement` leaves them.
  sum_arena memory;
  metadata facts;
  provenance origin;
  stored_heap heap;
};

template <class = void>
profile to_profile(settled_sums from, executor_ref executor) {
  const lanes threads(executor, from.sums.size());
  sort_by_name(from.sums, threads);
  record_store store{{}, std::move(from.facts), {}};
  store.records.reserve(from.sums.size());
  prefer_huge_pages_for(store.records.data(), from.sums.size() * sizeof(record));
  store.records.resize(from.sums.size());
  threads.for_slices(from.sums.size(), [&](std::size_t, std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) store.records[i] = in_turn(from.sums, i).view();
  });
  store.memory.sums = std::move(from.memory);
  store.memory.origin = from.origin;
  store.memory.heap = std::move(from.heap);
  return list_access::make<profile>(std::move(store));
}

}  // namespace profcore::inline v1::instr::detail
