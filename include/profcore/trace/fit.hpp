// Whether a trace can be of the binary at hand.
#pragma once

#include "profcore/core/options.hpp"
#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/trace/counters.hpp"

namespace profcore::inline v1::trace {

/// A trace that has no build id matches any file of the right name. But with the wrong build, branches start in the
/// middle of instructions or at instructions that cannot take them. These are counted by cause, and are a warning.
struct fit_options {
  /// More impossible branches than this are `errc::wrong_binary`. Branches that fit, but have impossible ranges
  /// between them, are `errc::unsupported` by the same measure: perf has left some out. 100 accepts anything.
  double max_impossible_percent = 25;
  /// Warns however few there are, and lists the most frequent.
  bool list_places = false;
};

namespace detail {
PROFCORE_API result<void> check_counters_fit(const counters& counts, code_ref code, const fit_options& options,
                                             const warning_handler& on_warning);
}  // namespace detail

/// Judges counters that were read from a file, as an `aggregator` judges each trace.
template <symbolizer Code>
result<void> check_fit(const counters& counts, Code& code, const fit_options& options = {},
                       const warning_handler& on_warning = {}) {
  return detail::check_counters_fit(counts, detail::code_ref(&code), options, on_warning);
}

}  // namespace profcore::inline v1::trace
