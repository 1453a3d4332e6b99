#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "console.hpp"
#include "percent.hpp"

namespace cli {

/// Ends the text of `overlap` with the heaviest functions that mismatch or are on one side. LLVM's tools don't.
template <class Function>
void print_unshared(printer& out, const std::vector<Function>& functions) {
  constexpr std::size_t most = 10;
  if (functions.empty() || !is_own_name()) return;
  out << "Functions that the profiles do not share, heaviest first:\n";
  out.format("  %8s %8s  %-12s  %s\n", "base", "test", "cause", "name");
  for (std::size_t i = 0; i < std::min(functions.size(), most); ++i) {
    const Function& each = functions[i];
    out.format("  %8s %8s  %-12s  ", percent(each.base_share * 100, 2).c_str(),
               percent(each.test_share * 100, 2).c_str(),
               !each.in_test   ? "only in base"
               : !each.in_base ? "only in test"
                               : "mismatch");
    out << each.name << "\n";
  }
  if (functions.size() > most) out << "  and " << functions.size() - most << " more, which --json lists\n";
}

}  // namespace cli
