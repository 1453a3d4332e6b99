#pragma once

// Correcting a training run that missed what production does, with samples from production.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/instr/profile.hpp"

namespace profcore::inline v1::instr {

/// A function in a sample profile, or a copy of one that is inlined there.
struct sampled_function {
  std::uint64_t name_hash = 0;
  std::uint32_t depth = 0;  ///< 0 at the top level. Otherwise it is inlined into the last one that is less deep.
  std::uint64_t entry_count = 0;
  std::uint64_t max_count = 0;  ///< Of its own lines, without those of inlinees.
};

/// What `supplement` needs to know of a sample profile.
struct sample_outline {
  std::vector<sampled_function> functions = {};
  std::uint64_t hot_threshold = 0;   ///< The least count that is hot.
  std::uint64_t cold_threshold = 0;  ///< Counts below it are cold.
};

/// The outline of a `sample::profile`. It is a template so that neither family includes the other.
template <class SampleProfile>
sample_outline outline_of(const SampleProfile& samples) {
  const auto figures = summarize(samples);
  sample_outline outline{{}, figures.threshold(990000), figures.threshold(999999)};
  const auto add = [&](const auto& self, const auto& function, std::uint32_t depth) -> void {
    std::uint64_t largest = 0;
    for (const auto& line : function.body) largest = std::max(largest, line.count);
    const bool knows_entries = samples.kind.context_sensitive && function.head != 0;
    outline.functions.push_back(
        {function.name.hash(), depth, knows_entries ? function.head : estimate_entry_count(function), largest});
    for (const auto& inlinee : function.inlinees) self(self, inlinee, depth + 1);
  };
  for (const auto& function : samples.functions) add(add, function, 0);
  return outline;
}

/// Which functions `supplement` changes, and how.
struct supplement_options {
  /// If a larger share of a function's counters is 0, they say too little, and are replaced by pseudo counts.
  double max_zero_share = 0.7;
  /// Functions with fewer counters are left alone, since the compiler inlines them anyway.
  std::uint64_t min_counters = 10;
  /// The largest count that is cold in the instrumentation profile. With 0, that of its summary.
  std::uint64_t cold_threshold = 0;
  /// Told of static functions that cannot be told apart, and of samples that fit no function.
  warning_handler on_warning = {};
};

/// What `supplement` did, in numbers of functions.
struct supplement_report {
  std::uint64_t scaled = 0, marked_hot = 0, marked_warm = 0;
};

/// Finds the functions that are cold in `data` but not in `samples`, and makes them hot or warm: it scales their
/// counts to three times that threshold, or marks them with pseudo counts. Names with several hashes are left
/// alone.
PROFCORE_API supplement_report supplement(profile& data, const sample_outline& samples,
                                          const supplement_options& options = {});

}  // namespace profcore::inline v1::instr
