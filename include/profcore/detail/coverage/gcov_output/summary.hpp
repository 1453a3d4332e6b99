#pragma once

// What gcov prints about each function and file.

#include <string>
#include <string_view>

#include "profcore/detail/coverage/gcov_output/listing.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

/// `none`, if there is one, takes the place of a share of nothing.
template <class = void>
std::string share_text(std::string_view title, figures::share of, const char* none, const dialect& style) {
  if (of.whole == 0 && none != nullptr) return none;
  return concat({title, ":", style.fine_percent(of.part, of.whole), " of ", of.whole, "\n"});
}

template <class = void>
std::string lines_text(figures::share lines, const dialect& style) {
  return share_text("Lines executed", lines, style.is_llvm ? nullptr : "No executable lines\n", style);
}

template <class = void>
std::string figures_text(const figures& of, bool with_branches, bool with_conditions, const dialect& style) {
  std::string text = lines_text(of.lines, style);
  if (with_branches) {
    text += share_text("Branches executed", of.branches, "No branches\n", style);
    text += share_text("Taken at least once", of.taken, "", style);
    text += share_text("Calls executed", of.calls, "No calls\n", style);
  }
  if (with_conditions) text += share_text("Condition outcomes covered", of.outcomes, "No conditions\n", style);
  return text;
}

template <class = void>
std::string function_summary(const shown_function& function, const dialect& style) {
  const bool is_full = style.is_gcc_from(15);
  const bool with_branches = is_full || (style.options->branches && !style.is_gcc_from(9));
  return concat({"Function '", style.name_of(function.symbol), "'\n",
                 figures_text(function.totals, with_branches, is_full && style.options->conditions, style), "\n"});
}

template <class = void>
std::string source_summary(const shown_source& source, const dialect& style) {
  return concat({"File '", printable(source.name), "'\n",
                 figures_text(source.totals, style.options->branches, style.options->conditions, style)});
}

}  // namespace profcore::inline v1::coverage::detail::gcov
