// Conversions between contexts, nested inlinees and flat functions.
#pragma once

#include <cstdint>
#include <vector>

#include "profcore/sample/normalize.hpp"
#include "profcore/sample/profile.hpp"

namespace profcore::inline v1::sample {

/// How `nest` works.
struct nest_options {
  /// Also adds each inlinee to its function's own profile, and marks it `duplicated_into_base`.
  bool duplicate_into_base = false;
};

/// Which contexts `reduce_cold_contexts` takes for cold, and what it does with them.
struct cold_context_options {
  std::uint64_t threshold = 0;  ///< A context whose total is below this is cold.
  bool merge = false;  ///< Cold contexts are shortened to `kept_frames`, and those that become equal summed.
  bool trim = false;   ///< What is cold, after any merging, is dropped.
  std::uint32_t kept_frames = 1;  ///< The function itself counts as one.
};

/// The passes of the compiler that add bits to flow-sensitive discriminators, in their order.
enum class discriminator_pass : std::uint8_t { base, first, second, third, last };

/// Sums the contexts of each function; without contexts, turns every inlinee into a call to a function of its own.
/// It returns and warns as `normalize` does.
PROFCORE_API std::vector<conflict> flatten(profile& samples, const warning_handler& on_warning = {});

/// Makes each context an inlinee of its caller's context, or if that has no samples, a plain function.
/// It returns and warns as `normalize` does.
PROFCORE_API std::vector<conflict> nest(profile& samples, const nest_options& options = {},
                                        const warning_handler& on_warning = {});

/// Makes a context-sensitive profile smaller by merging or dropping its cold contexts.
/// It returns and warns as `normalize` does.
PROFCORE_API std::vector<conflict> reduce_cold_contexts(profile& samples, const cold_context_options& options,
                                                        const warning_handler& on_warning = {});

/// Keeps the bits of each flow-sensitive discriminator up to those of `pass`, and sums the places that become one.
/// It returns and warns as `normalize` does.
PROFCORE_API std::vector<conflict> mask_discriminators(profile& samples, discriminator_pass pass,
                                                       const warning_handler& on_warning = {});

}  // namespace profcore::inline v1::sample
