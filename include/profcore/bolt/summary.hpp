// The totals of a BOLT profile, and how alike two are.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/bolt/profile.hpp"
#include "profcore/core/result.hpp"

namespace profcore::inline v1::bolt {

/// One function's totals, which stop at 2^64-1.
struct function_summary {
  std::string name = {};
  std::uint64_t executions = 0;  ///< In fdata, the sum of the branches to its offset 0.
  std::uint64_t weight = 0;      ///< As `weight_of`. In fdata, the branches that stay inside it, and its samples.
  std::uint64_t calls = 0;       ///< Those that it makes.
};

/// A profile's totals, which stop at 2^64-1.
struct summary {
  std::vector<function_summary> functions = {};  ///< Heaviest first.
  std::uint64_t blocks = 0;                      ///< Listed in YAML.
  std::uint64_t records = 0;                     ///< Of fdata.
  std::uint64_t weight = 0;
  std::uint64_t calls = 0;
  std::uint64_t mispredicted = 0;
  std::uint64_t memory_events = 0;
};

/// A function that one profile lacks, or whose body differs between the two.
struct unshared_function {
  std::string name = {};
  bool in_base = false, in_test = false;
  double base_share = 0, test_share = 0;  ///< From 0 to 1: its part of each profile's weight.
};

/// Each figure runs from 0 for nothing in common to 1 for the same distribution: both profiles' counts are divided
/// by their totals, and the smaller share of each item is summed.
struct overlap_report {
  double edges = 0;                        ///< In fdata, branches and calls.
  double blocks = 0;                       ///< In fdata, what arrives at, or is sampled at, each address.
  double functions = 0;                    ///< By weight.
  std::uint64_t shared_functions = 0;      ///< Of one name and one body.
  std::uint64_t mismatched_functions = 0;  ///< Of one name and different bodies. They add nothing to the figures.
  std::uint64_t base_only_functions = 0;
  std::uint64_t test_only_functions = 0;
  std::vector<unshared_function> unshared = {};  ///< By the larger of the two shares, falling.
};

/// The totals of either format.
PROFCORE_API summary summarize(const profile& counted);

/// Compares two profiles. Another format, or another order of blocks, is `errc::incompatible`.
PROFCORE_API result<overlap_report> overlap(const profile& base, const profile& test);

}  // namespace profcore::inline v1::bolt
