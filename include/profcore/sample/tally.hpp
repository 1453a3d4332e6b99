#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/core/table.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/sample/records.hpp"

namespace profcore::inline v1::sample::detail {

/// Sums lists of records. The sums are such a list themselves, so tallies add up in the same way.
template <class Deferred = void>
class tally {
 public:
  /// Returns the first sum that saturated, or `no_index`.
  std::uint32_t add(std::span<const record> records, std::uint64_t weight) {
    std::uint32_t saturated = no_index, previous = no_index;
    places_.resize(records.size());
    for (std::size_t i = 0; i < records.size(); ++i) {
      const record& key = records[i];
      const std::uint32_t parent = key.parent != no_index ? places_[key.parent] : no_index;
      // Profiles of one program list much the same things in the same order, which spares most of the hashing.
      std::uint32_t place = previous != no_index ? successors_[previous] : no_index;
      if (place == no_index || !sums_[place].counts_same(key, parent)) [[unlikely]] {
        place = find_or_add(key, parent);
        if (previous != no_index) successors_[previous] = place;
      }
      previous = places_[i] = place;
      if (key.kind == record_kind::attributes) [[unlikely]] {
        sums_[place].count |= key.count;
      } else if (add_weighted(sums_[place].count, key.count, weight) && saturated == no_index) [[unlikely]] {
        saturated = place;
      }
    }
    return saturated;
  }

  std::span<const record> sums() const noexcept { return sums_; }
  /// Leaves the tally empty.
  std::vector<record> take_sums() { return std::exchange(*this, {}).sums_; }

  /// The top-level function that a sum belongs to.
  const record& function_of(std::uint32_t place) const noexcept {
    while (sums_[place].parent != no_index && sums_[sums_[place].parent].kind != record_kind::frame)
      place = sums_[place].parent;
    return sums_[place];
  }

 private:
  PROFCORE_DETAIL_NOINLINE std::uint32_t find_or_add(record key, std::uint32_t parent) {
    key.parent = parent;
    const std::uint64_t hash = key.hash(index_.seed());
    const std::uint32_t found =
        index_.find(hash, [&](std::uint32_t i) { return sums_[i].counts_same(key, parent); });
    if (found != no_index) return found;
    const auto place = static_cast<std::uint32_t>(sums_.size());
    key.count = 0;
    sums_.push_back(key);
    successors_.push_back(no_index);
    index_.insert(hash, place);
    return place;
  }

  std::vector<record> sums_;
  std::vector<std::uint32_t> successors_;  // The sum that came next when each was last added to.
  std::vector<std::uint32_t> places_;      // The sum of each record of the list being added.
  hash_index index_;
};

/// The functions that the records describe, in the order of the records and with any repeats.
template <class Deferred = void>
std::vector<function> assemble(std::span<const record> records, const dictionary<Deferred>& names) {
  // Every list is reserved whole before it is filled, so that pointers into it last.
  struct node {
    std::uint32_t lines = 0, callees = 0;
    void* made = nullptr;
  };
  std::vector<node> nodes(records.size());
  const auto is_top = [&](const record& each) {
    return each.parent == no_index || records[each.parent].kind == record_kind::frame;
  };
  std::size_t tops = 0;
  for (const record& each : records) {
    if (each.kind == record_kind::function && is_top(each)) {
      ++tops;
    } else if (each.kind == record_kind::function || each.kind == record_kind::target) {
      ++nodes[each.parent].callees;
    } else if (each.kind == record_kind::line) {
      ++nodes[each.parent].lines;
    }
  }
  std::vector<function> functions;
  functions.reserve(tops);
  for (std::size_t i = 0; i < records.size(); ++i) {
    const record& each = records[i];
    const auto owner = [&]() -> function& { return *static_cast<function*>(nodes[each.parent].made); };
    if (each.kind == record_kind::function) {
      function& made = (is_top(each) ? functions : owner().inlinees).emplace_back();
      made.name = names[each.name];
      made.total = each.count;
      made.checksum = names.checksum(each.checksum);
      made.at = each.at;
      made.body.reserve(nodes[i].lines);
      made.inlinees.reserve(nodes[i].callees);
      nodes[i].made = &made;
      if (!is_top(each)) continue;
      std::size_t depth = 0;
      for (std::uint32_t up = each.parent; up != no_index; up = records[up].parent) ++depth;
      made.context.resize(depth);
      for (std::uint32_t up = each.parent; up != no_index; up = records[up].parent)
        made.context[--depth] = {names[records[up].name], records[up].at};
    } else if (each.kind == record_kind::line) {
      owner().body.push_back({each.at, each.count});
      owner().body.back().targets.reserve(nodes[i].callees);
      nodes[i].made = &owner().body.back();
    } else if (each.kind == record_kind::target) {
      static_cast<body_line*>(nodes[each.parent].made)->targets.push_back({names[each.name], each.count});
    } else if (each.kind == record_kind::vtable) {
      owner().vtables.push_back({each.at, names[each.name], each.count});
    } else if (each.kind == record_kind::head) {
      owner().head = saturating_add(owner().head, each.count);
    } else if (each.kind == record_kind::attributes) {
      owner().attributes |= static_cast<std::uint32_t>(each.count);
    }
  }
  return functions;
}

}  // namespace profcore::inline v1::sample::detail
