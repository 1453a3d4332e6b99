#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/sample/merge/records.hpp"
#include "profcore/detail/sample/model.hpp"

namespace profcore::inline v1::sample::detail {

/// Sums lists of records. The sums are such a list themselves, so tallies add up in the same way.
template <class = void>
class tally {
 public:
  /// Returns the first sum that saturated, or `no_index`.
  std::uint32_t add(std::span<const record> records, std::uint64_t weight) {
    std::uint32_t saturated = no_index, previous = no_index;
    places_.resize(records.size());
    if (sums_.empty()) sums_.reserve(2 * records.size());  // Only the part that is used takes memory.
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
  static constexpr std::uint32_t most_listed = 12;

  /// The first few sums under a parent form a list. They mostly lie near it, where a hash would lead anywhere.
  struct family {
    std::uint32_t last_child = no_index, earlier_sibling = no_index;
  };

  PROFCORE_DETAIL_NOINLINE std::uint32_t find_or_add(record key, std::uint32_t parent) {
    std::uint32_t listed = 0;
    for (std::uint32_t i = parent != no_index ? families_[parent].last_child : no_index; i != no_index;
         i = families_[i].earlier_sibling, ++listed) {
      if (sums_[i].counts_same(key, parent)) return i;
    }
    key.parent = parent;
    const auto place = static_cast<std::uint32_t>(sums_.size());
    std::uint32_t sibling = no_index;
    if (parent != no_index && listed < most_listed) {
      sibling = std::exchange(families_[parent].last_child, place);
    } else {
      const std::uint64_t hash = key.hash(index_.seed());
      const std::uint32_t found =
          index_.find(hash, [&](std::uint32_t i) { return sums_[i].counts_same(key, parent); });
      if (found != no_index) return found;
      index_.insert(hash, place);
    }
    key.count = 0;
    sums_.push_back(key);
    successors_.push_back(no_index);
    families_.push_back({no_index, sibling});
    return place;
  }

  std::vector<record> sums_;
  std::vector<family> families_;
  std::vector<std::uint32_t> successors_;  // The sum that came next when each was last added to.
  std::vector<std::uint32_t> places_;      // The sum of each record of the list being added.
  hash_index index_;
};

}  // namespace profcore::inline v1::sample::detail
