#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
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
    if (!is_sorted && !doublings_.empty()) later_doublings_.emplace(source, groups, doublings_, threads);
  }

  /// Some lane looks at each group, and then `finish` comes before the first `sort`.
  void look_at(std::size_t lane, std::size_t first, std::size_t end) noexcept {
    if (later_doublings_) later_doublings_->look_at(lane, first, end);
  }
  void finish(const lanes& threads) {
    if (later_doublings_) later_doublings_->finish(threads);
  }

  /// The keys are the low bits of the names' hashes, and the indexes those of the groups.
  void sort(std::span<item> chain) const {
    if (chain.size() < 2) return;
    const bool is_shrunk = bucket_count_for(groups_.size()) < first_buckets;
    const auto comes_first = [&](item a, item b) {
      if (is_shrunk && (a.key ^ b.key) % first_buckets != 0) return a.key % first_buckets > b.key % first_buckets;
      const bool is_at_back = is_reversed(a);
      if (is_at_back != is_reversed(b)) return !is_at_back;
      if (!is_at_back && !is_shrunk) std::swap(a, b);
      return precedes(a, b);
    };
    if (chain.size() > 2) return std::sort(chain.begin(), chain.end(), comes_first);
    const item pair[] = {chain[0], chain[1]};
    const std::size_t first = comes_first(pair[1], pair[0]) ? 1 : 0;
    chain[0] = pair[first];
    chain[1] = pair[1 - first];
  }

 private:
  static constexpr std::size_t first_buckets = 64;

  bool is_reversed(item each) const noexcept {
    if (later_doublings_) return later_doublings_->ranks_above(each.index) % 2 != 0;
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
  std::optional<rank_counter<>> later_doublings_;
};

}  // namespace profcore::inline v1::instr::detail
