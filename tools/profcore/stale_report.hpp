#pragma once

#include <string>

#include "console.hpp"
#include "profcore/stale.hpp"

// The text of the verbs `stale` and `retarget`.
namespace cli {

/// How many functions are stale, in llvm-bolt's words.
std::string staleness_line(const profcore::stale::report& report);

/// With `lists_all`, it names every stale function, and otherwise only the heaviest.
void print_report(const profcore::stale::report& report, bool lists_all, printer& out);

/// The share of each fate, in one line.
std::string brief_account(const profcore::stale::report& report);

}  // namespace cli
