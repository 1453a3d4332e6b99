#pragma once

#include <cstdint>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/match/arithmetic.hpp"
#include "profcore/detail/match/block_hash.hpp"
#include "profcore/detail/match/weights.hpp"

namespace profcore::inline v1::detail::match {

/// How the two-way branches of the old profile went, by what their blocks look like. Code that is inlined in many
/// places, such as a check for room in a buffer, mostly goes the same way in all of them.
template <class = void>
class branch_habits {
 public:
  /// A two-way branch whose first edge was taken and passed so often.
  void learn(block_hash hash, double taken, double passed) {
    for (int level = 0; level < levels && hash.bits != 0 && taken + passed != 0; ++level) {
      habit& seen = habits_[key_of(hash, level)];
      seen.taken += taken / (taken + passed);
      ++seen.branches;
    }
  }

  /// The share of a block's count that takes its first edge, starting from `share`.
  double taken_share(block_hash hash, double share) const noexcept {
    for (int level = 0; level < levels && hash.bits != 0; ++level) {
      const habit* const seen = habits_.find(key_of(hash, level));
      if (seen == nullptr) continue;
      const double belief = std::min(seen->branches / (seen->branches + 1), trust_in::habit) *
                            (level == 0 ? trust_in::plainest_habit : 1);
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

}  // namespace profcore::inline v1::detail::match
