// The hot functions and edges of a BOLT profile, and its reports as JSON.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/bolt/summary.hpp"

namespace profcore::inline v1::bolt {

/// An edge, a call or a sampled place of a function, in either format, spelled for people.
struct counted_step {
  std::string from = {};  ///< Such as `block 3`, `block 3+0x8` or `0x1f`.
  std::string to = {};    ///< The same, or a function's name, or `sampled`.
  std::uint64_t count = 0;
};

/// Which functions `list_functions` takes.
struct list_options {
  std::string name_part = {};          ///< Those whose names hold this text.
  std::uint64_t at_most = UINT64_MAX;  ///< The heaviest so many of them.
  bool with_steps = false;             ///< Whether to fill `listed_function::steps`.
};

/// A function of a `listing`.
struct listed_function {
  function_summary totals = {};
  std::vector<counted_step> steps = {};  ///< In the order of the profile.
};

/// What `profcore show` tells of a profile.
struct listing {
  file_format format = file_format::bolt_yaml;
  bolt::header header = {};
  summary totals = {};
  std::vector<listed_function> functions = {};  ///< Heaviest first.
  bool has_steps = false;
};

/// The profile's totals and its heaviest functions. A record whose symbols the profile lacks is left out.
PROFCORE_API listing list_functions(const profile& counted, const list_options& options = {});

/// What `profcore show --json` prints.
PROFCORE_API std::string to_json(const listing& list);

/// What `profcore overlap --json` prints. The names are those of the two profiles.
PROFCORE_API std::string to_json(const overlap_report& report, std::string_view base_name = {},
                                 std::string_view test_name = {});

}  // namespace profcore::inline v1::bolt
