#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/base/hash.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// Counts steps without call stacks. A key and its count share 16 bytes, so a step misses the cache once, where it
/// would twice in a `table`.
class step_tally {
 public:
  /// A slot is free while its count is 0.
  struct slot {
    std::uint64_t branch = 0;
    std::uint32_t end = 0, count = 0;
  };

  /// The slot of a step, or the free one that it would get.
  slot& find(std::uint64_t branch, std::uint32_t end) noexcept {
    for (std::size_t i = home(branch, end);; i = (i + 1) & mask_) {
      slot& here = slots_[i];
      if (((here.branch ^ branch) | (here.end ^ end)) == 0 || here.count == 0) return here;
    }
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void expect(std::uint64_t branch, std::uint32_t end) const noexcept {
    prefetch(&slots_[home(branch, end)]);
  }

  /// Adds a step that is not there, with a count above 0.
  void insert(const slot& added) {
    find(added.branch, added.end) = added;
    if (++size_ * 2 <= mask_) return;
    mask_ = 2 * mask_ + 1;
    for (const slot& each : std::exchange(slots_, std::vector<slot>(mask_ + 1))) {
      if (each.count != 0) find(each.branch, each.end) = each;
    }
  }

  /// All slots, the free ones too. It is empty afterwards.
  std::vector<slot> take() { return std::exchange(*this, {}).slots_; }

 private:
  std::size_t home(std::uint64_t branch, std::uint32_t end) const noexcept {
    return static_cast<std::size_t>(fold_words(seed_, branch, end) >> 32) & mask_;
  }

  std::size_t size_ = 0, mask_ = 63;
  std::vector<slot> slots_ = std::vector<slot>(mask_ + 1);
  std::uint64_t seed_ = new_hash_seed();
};

}  // namespace profcore::inline v1::trace::detail
