// How counters become a sample profile.
#pragma once

#include <cstdint>
#include <optional>

#include "profcore/core/options.hpp"
#include "profcore/sample/summary.hpp"
#include "profcore/trace/counters.hpp"

namespace profcore::inline v1::trace {

/// What is done to a profile once it is counted. Hot and cold are judged by the profile's summary.
struct refine_options {
  /// Contexts that are not hot lose all but `cold_context_depth` frames, and those that become equal are summed.
  bool merge_cold_contexts = true;
  std::uint32_t cold_context_depth = 1;
  /// Drops cold functions, or contexts that are not hot.
  bool trim_cold = false;
  /// Writes contexts as inlinees, which is smaller, and quicker for the compiler to load.
  bool nest_contexts = true;
  /// A nested context also counts in its function's own profile.
  bool duplicate_into_base = false;
  /// Tells the compiler to inline wherever the profile has a context.
  bool mark_preinlined = false;
  /// In millionths of the total.
  std::uint32_t hot_cutoff = sample::hot_cutoff, cold_cutoff = sample::cold_cutoff;
  /// Thresholds to use in place of those at the cutoffs.
  std::optional<std::uint64_t> hot_count = {}, cold_count = {};
};

/// The pre-inliner decides, from the top of the call graph down, which calls the compiler should inline. Their
/// contexts stay, marked `should_be_inlined`, and every other context is added to its function's own profile.
/// The defaults are llvm-profgen's.
struct preinline_options {
  /// A function's size is its machine code's bytes in that context, and not its number of sampled lines.
  bool use_code_size = true;
  /// Inlines what the profiled build inlined, and nothing else.
  bool replay = false;
  /// A cold call is inlined if its callee is smaller than this.
  std::uint32_t cold_threshold = 0;
  /// Other calls may be larger in proportion to their count: the hottest by a hundred times this.
  std::uint32_t hot_threshold = 1500;
  /// And that many times as large again if the profiled build inlined them.
  std::uint32_t inlined_multiplier = 100;
  /// Inlining into a function stops once it has grown to `growth_limit` times its size, kept within these bounds.
  std::uint32_t growth_limit = 12, min_limit = 100, max_limit = 50000;
  /// Takes the place of `refine_options::merge_cold_contexts`, since merging undoes decisions.
  bool merge_cold_contexts = false;
};

/// How `generate` works.
struct generate_options {
  context_options contexts = {};
  refine_options refine = {};
  /// Without contexts: lists every function, and not only those that ran. It needs a `listing_symbolizer`.
  bool fill_zero_for_all_functions = false;
  /// Fills `sample::profile::symbols`. It needs a `listing_symbolizer`.
  bool list_symbols = false;
  /// A function's total is the sum of its lines, and not of its instructions' bytes.
  bool totals_from_lines = false;
  /// With probes and contexts: restores a chain of up to this many tail calls, where it is the only one possible.
  std::uint32_t max_tail_calls = 1000;
  profcore::limits limits = {};
  warning_handler on_warning = {};
  /// Runs the pre-inliner on a profile with contexts.
  std::optional<preinline_options> preinline = {};
};

}  // namespace profcore::inline v1::trace
