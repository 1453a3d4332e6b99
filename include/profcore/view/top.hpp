#pragma once

// The hottest code.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "profcore/view/profile.hpp"

namespace profcore::inline v1::view {

/// What the rows of a ranking are.
enum class grouping : std::uint8_t {
  function,
  file,
  scope,          ///< The namespace, class or module that a function is declared in.
  template_name,  ///< All instantiations of a template are one row. Other functions have their own.
};

/// How to rank.
struct top_options {
  grouping by = grouping::function;
  std::size_t limit = 20;  ///< Rows, and the entries of each list of a `function_details`. 0 means all.
  demangler demangle = default_demangler();
  bool sorts_by_total = false;  ///< Ranks by `ranked::total_weight`, so that callers are listed too.
};

/// A function, or a group of them. Shares go from 0 to 1.
struct ranked {
  std::string name = {};    ///< Demangled.
  std::string symbol = {};  ///< A single function's `function::name`. Empty for a group.
  std::uint64_t weight = 0;
  double share = 0;
  double running_share = 0;  ///< Of this row and those above it.
  std::size_t functions = 1;
  /// Of the stacks that hold it: its own weight and all that lies under it. Recursion counts once.
  std::uint64_t total_weight = 0;
  double total_share = 0;
  std::string qualifier = {};  ///< What tells it from other functions of that name, such as its file.
};

/// The heaviest rows first, and ties by name. Rows that weigh nothing are left out.
struct ranking {
  view::unit unit = unit::counters;
  grouping by = grouping::function;
  double total = 0;
  std::size_t functions = 0;  ///< All that the profile has.
  std::size_t functions_with_weight = 0;
  std::size_t all_rows = 0;  ///< Before the limit.
  std::vector<ranked> rows = {};
  stack_kind stacks = stack_kind::none;  ///< What a total weight holds.
  std::string weight_is = {};            ///< From `describe_weight`.
  std::optional<recording_account> recording = {};
};

/// Ranks functions, by default by their own weight.
PROFCORE_API ranking top(const profile& viewed, const top_options& options = {});

/// The other end of a call.
struct neighbour {
  std::string name = {};
  std::uint64_t calls = 0;  ///< 0 if the profile has not counted them.
  /// Of the stacks in which the one calls or inlines the other directly. A stack counts once for each neighbour.
  std::uint64_t weight = 0;
  double share = 0;
  std::string qualifier = {};
};

/// One function's surroundings. Each list has its heaviest entry first.
struct function_details {
  ranked function = {};
  std::string file = {};
  std::vector<neighbour> callers = {}, callees = {};
  std::vector<place> places = {};  ///< Empty unless the profile was read `with_places`.
};

/// The details of some functions, heaviest first.
struct inspection {
  view::unit unit = unit::counters;
  view::place_kind place_kind = place_kind::counter;
  std::size_t matches = 0;  ///< Before the limit.
  std::vector<function_details> functions = {};
  stack_kind stacks = stack_kind::none;
  std::string weight_is = {};
};

/// Looks at the functions for which `is_wanted` accepts the demangled name or the name in the profile.
PROFCORE_API inspection inspect(const profile& viewed, const std::function<bool(std::string_view)>& is_wanted,
                                const top_options& options = {});

/// Such as `line +4.1`, `line -2`, `counter 3` or `offset 0x1c`.
PROFCORE_API std::string to_string(const place& at, place_kind kind);

/// What `profcore top --json` prints, without and with `--function`.
PROFCORE_API std::string to_json(const ranking& rows);
PROFCORE_API std::string to_json(const inspection& found);

}  // namespace profcore::inline v1::view
