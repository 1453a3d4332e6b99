#pragma once

#include <array>
#include <cstdint>

#include "profcore/detail/stale/bolt/build.hpp"

namespace profcore::inline v1::stale::detail {

/// How the branches of a profile go, by their looks. Inlining, macros and templates repeat the same code all over a
/// program, and it mostly behaves alike. So this is a guide to a branch that has no past of its own.
template <class = void>
class branch_habits {
 public:
  explicit branch_habits(function_span profiled) {
    for (const bolt::function& each : profiled) {
      for (const bolt::block& block : each.blocks) learn(block);
    }
  }

  /// How likely the first of a block's two edges is. `guess` counts as one more branch, and keeps the share
  /// away from 0 and 1.
  double first_share(const bolt::block& fork, double guess) const noexcept {
    constexpr double most_trust = 0.95;
    for (const std::uint64_t look : looks_of(fork)) {
      if (const habit* const seen = habits_.find(look))
        guess += most_trust * (seen->first_shares - guess * seen->branches) / (seen->branches + 1);
    }
    return guess;
  }

 private:
  struct habit {
    double branches = 0, first_shares = 0;
  };

  /// The more telling one is last.
  static std::array<std::uint64_t, 2> looks_of(const bolt::block& fork) noexcept {
    const block_hash hash{fork.hash};
    return {mix(1, mix(hash.loose(), fork.instructions)), mix(2, hash.strict())};
  }

  void learn(const bolt::block& fork) {
    if (fork.successors.size() != 2 || fork.hash == 0) return;
    const auto first = static_cast<double>(fork.successors[0].count);
    const double both = first + static_cast<double>(fork.successors[1].count);
    if (both == 0) return;
    for (const std::uint64_t look : looks_of(fork)) {
      habit& seen = habits_[look];
      ++seen.branches;
      seen.first_shares += first / both;
    }
  }

  table<std::uint64_t, habit> habits_;
};

}  // namespace profcore::inline v1::stale::detail
