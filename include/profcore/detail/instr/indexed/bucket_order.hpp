#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/instr/merge/name_order.hpp"

namespace profcore::inline v1::instr::detail {

/// The number of buckets that LLVM gives the hash table of an indexed profile.
constexpr std::size_t bucket_count_for(std::size_t names) noexcept {
  return names <= 2 ? 1 : std::bit_ceil(names + names / 3 + 1);
}

/// The order that LLVM gives the names in one bucket.
///
/// It inserts the sorted names at the front of their chains, in a table that starts with 64 buckets and doubles
/// when it is three quarters full. Each doubling reverses the chains. So a name's place follows from whether an
/// even or an odd number of doublings come after it, which needs no sorting. A last step shrinks a table that is
/// too large.
template <class = void>
class chain_order {
 public:
  using item = key_buckets<>::item;

  chain_order(const record_source& source, std::span<const name_group> groups, bool is_sorted, const lanes& threads)
      : source_(source), groups_(groups), is_sorted_(is_sorted) {
    for (std::size_t buckets = first_buckets; buckets / 4 * 3 <= groups.size(); buckets *= 2)
      doublings_.push_back(buckets / 4 * 3 - 1);
    if (!is_sorted && !doublings_.empty())
      later_doublings_ = rank_counter<>(source, groups, doublings_).count(threads);
  }

  /// The keys are the low bits of the names' hashes, and the indexes those of the groups.
  void sort(std::span<item> chain) const {
    if (chain.size() < 2) return;
    const bool is_shrunk = bucket_count_for(groups_.size()) < first_buckets;
    std::sort(chain.begin(), chain.end(), [&](item a, item b) {
      if (is_shrunk && (a.key ^ b.key) % first_buckets != 0) return a.key % first_buckets > b.key % first_buckets;
      const bool is_at_back = is_reversed(a);
      if (is_at_back != is_reversed(b)) return !is_at_back;
      return is_at_back || is_shrunk ? precedes(a, b) : precedes(b, a);
    });
  }

 private:
  static constexpr std::size_t first_buckets = 64;

  bool is_reversed(item each) const noexcept {
    if (!later_doublings_.empty()) return later_doublings_[each.index] % 2 != 0;
    const auto is_earlier = [&](std::size_t rank) { return rank <= each.index; };
    return (std::find_if(doublings_.rbegin(), doublings_.rend(), is_earlier) - doublings_.rbegin()) % 2 != 0;
  }

  bool precedes(item a, item b) const noexcept {
    return is_sorted_ ? a.index < b.index
                      : source_.name(groups_[a.index].first) < source_.name(groups_[b.index].first);
  }

  const record_source& source_;
  std::span<const name_group> groups_;
  bool is_sorted_;
  std::vector<std::size_t> doublings_;  // The rank of the name that causes each.
  large_vector<std::uint8_t> later_doublings_;
};

}  // namespace profcore::inline v1::instr::detail
