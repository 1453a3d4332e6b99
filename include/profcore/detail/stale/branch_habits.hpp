#pragma once

#include <cstdint>

#include "profcore/bolt/profile.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/stale/arithmetic.hpp"
#include "profcore/detail/stale/block_hash.hpp"

namespace profcore::inline v1::stale::detail {

/// How the two-way branches of the old profile went, by what their blocks look like. Code that is inlined in many
/// places, such as a check for room in a buffer, mostly goes the same way in all of them.
template <class = void>
class branch_habits {
 public:
  void learn(const bolt::function& in) {
    for (const bolt::block& block : in.blocks) {
      if (block.successors.size() != 2 || block.hash == 0) continue;
      const auto taken = static_cast<double>(block.successors[0].count);
      const double total = taken + static_cast<double>(block.successors[1].count);
      if (total == 0) continue;
      for (int level = 0; level < levels; ++level) {
        habit& seen = habits_[key_of({block.hash}, level)];
        seen.taken += taken / total;
        ++seen.branches;
      }
    }
  }

  /// The share of a block's count that takes its first edge, starting from `share`.
  double taken_share(block_hash hash, double share) const noexcept {
    for (int level = 0; level < levels && hash.bits != 0; ++level) {
      const habit* const seen = habits_.find(key_of(hash, level));
      if (seen == nullptr) continue;
      const double belief = smaller(seen->branches / (seen->branches + 1), 0.8) * (level == 0 ? 0.5 : 1);
      share += belief * (seen->taken / seen->branches - share);
    }
    return share;
  }

 private:
  static constexpr int levels = 3;

  struct habit {
    double taken = 0, branches = 0;
  };

  /// Each level is more specific than the last.
  static std::uint64_t key_of(block_hash hash, int level) noexcept {
    if (level == 0) return mix(0, hash.strict());
    return mix(level == 1 ? hash.loose() + 1 : hash.strict() << 32, hash.successors());
  }

  table<std::uint64_t, habit> habits_;
};

}  // namespace profcore::inline v1::stale::detail
