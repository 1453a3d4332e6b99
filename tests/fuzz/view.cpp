#include "profcore/view.hpp"

#include "support/fuzz.hpp"

// Each line is a symbol of C++ or Rust. What it becomes is bounded, and can be grouped.
FUZZ_TARGET(demangled_names, "view", ".txt") {
  using namespace profcore;
  while (!input.empty()) {
    const std::string_view symbol = detail::take_until(input, '\n');
    const std::string readable = view::default_demangler()(symbol);
    support::require(readable.size() <= 200 * symbol.size(), "a name grows in proportion");
    const view::profile viewed{.functions = {{symbol, symbol, {}, 3}}};
    for (const view::grouping by : {view::grouping::scope, view::grouping::template_name})
      support::require(top(viewed, {.by = by}).rows.at(0).weight == 3, "every function is in a group");
  }
}
