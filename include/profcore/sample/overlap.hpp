// How alike two sample profiles are.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/sample/profile.hpp"

namespace profcore::inline v1::sample {

/// How many things are hot in both profiles, and in just one.
struct hot_overlap {
  std::uint64_t shared = 0, base_only = 0, test_only = 0;
};

/// Sums over body lines, inlinees' included. They stop at 2^64-1; the shares, from 0 to 1, come from sums that
/// don't.
struct line_overlap {
  std::uint64_t base_total = 0, test_total = 0;
  std::uint64_t common = 0;                         ///< Of the smaller count of each line.
  std::uint64_t either = 0;                         ///< Of the larger.
  std::uint64_t base_only = 0, test_only = 0;       ///< Of the lines that the other profile lacks.
  double common_share = 0;                          ///< `common` of `either`.
  double base_only_share = 0, test_only_share = 0;  ///< Of `base_total` and of `test_total`.
  double base_share = 0, test_share = 0;            ///< The two totals, of those of their whole profiles.
};

/// How alike one function is in two profiles.
struct function_overlap {
  std::string name = {};  ///< With its context.
  bool in_base = false;
  std::uint64_t max_test_count = 0;
  /// From 0 to 1: how alike its samples are spread, less the difference in its share of the two profiles.
  double similarity = 0;
  line_overlap samples = {};
};

/// A function that one profile lacks, or whose probe checksums differ, so that its lines mean different things.
struct unshared_function {
  std::string name = {};  ///< With its context.
  bool in_base = false, in_test = false;
  double base_share = 0, test_share = 0;  ///< From 0 to 1: its part of each profile's samples.
};

/// The figures of `llvm-profdata overlap --sample`.
struct overlap_report {
  double similarity = 0;  ///< From 0 to 1: the functions' similarities, weighted by their shares.
  line_overlap samples = {};
  std::uint64_t shared_functions = 0, base_only_functions = 0, test_only_functions = 0;
  hot_overlap hot_functions = {}, hot_blocks = {};
  /// Each function of the test profile, by falling `samples.base_total`. Empty if either profile has no samples.
  std::vector<function_overlap> functions = {};
  std::vector<unshared_function> unshared = {};  ///< By the larger of the two shares, falling.
};

/// Compares two profiles that are in order. It is `errc::incompatible` if only one is context-sensitive, or only
/// one probe-based.
PROFCORE_API result<overlap_report> overlap(const profile& base, const profile& test);

}  // namespace profcore::inline v1::sample
