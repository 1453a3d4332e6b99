#pragma once

// What changed between two profiles.

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/view/profile.hpp"

namespace profcore::inline v1::view {

/// What became of a function.
enum class fate : std::uint8_t {
  kept,
  renamed,
  appeared,  ///< It has weight, of its own or under it, only in the new profile.
  went,      ///< It has weight only in the old one.
};

/// The enumerator's name.
constexpr std::string_view to_string(fate became) noexcept {
  constexpr const char* names[] = {"kept", "renamed", "appeared", "went"};
  return names[static_cast<std::uint8_t>(became)];
}

/// One function's share of each profile, from 0 to 1.
struct change {
  std::string name = {};      ///< Demangled, and as the new profile has it if it has the function.
  std::string symbol = {};    ///< That function's `function::name`.
  std::string old_name = {};  ///< For a renamed function, with `evidence` for people.
  std::string evidence = {};
  view::fate fate = fate::kept;
  double old_share = 0, new_share = 0;
  std::string qualifier = {};  ///< What tells it from other functions of that name, such as its file.
};

/// How to compare.
struct diff_options {
  std::size_t limit = 20;  ///< Changes of each fate. 0 means all.
  demangler demangle = default_demangler();
};

/// How two profiles differ. Shares are compared, so the lengths of the runs don't matter.
struct difference {
  view::unit unit = unit::counters;
  /// The share of the weight that is in other functions now: half the sum of all changes of share, from 0 to 1.
  double moved = 0;
  std::size_t kept = 0, renamed = 0, appeared = 0, went = 0;  ///< Before the limit.
  std::vector<change> changes = {};  ///< The largest first. A kept function whose share is the same is not listed.
  std::string weight_is = {};        ///< From `describe_weight`.
};

/// Pairs the functions as `stale::match_functions` does, and compares their shares. It is `errc::incompatible` if
/// the units differ, and `errc::empty` if a profile weighs nothing.
PROFCORE_API result<difference> diff(const profile& before, const profile& after, const diff_options& options = {});

/// What `profcore diff --json` prints.
PROFCORE_API std::string to_json(const difference& found);

}  // namespace profcore::inline v1::view
