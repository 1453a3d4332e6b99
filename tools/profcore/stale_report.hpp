#pragma once

#include <string>

#include "console.hpp"
#include "profcore/stale.hpp"

// The text of the verbs `stale` and `retarget`.
namespace cli {

/// The functions that `--stale-threshold` counts, and of which: llvm-bolt's, or else all that are not exact.
struct staleness {
  explicit staleness(const profcore::stale::report& report);

  /// Such as `3 (7.5% of all profiled) functions have invalid (possibly stale) profile`.
  std::string line() const;

  profcore::stale::tally stale, all;
};

/// With `lists_all`, it names every stale function, and otherwise only the heaviest.
void print_report(const profcore::stale::report& report, bool lists_all, printer& out);

/// The share of each fate, in one line.
std::string brief_account(const profcore::stale::report& report);

}  // namespace cli
