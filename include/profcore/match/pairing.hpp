// How the functions of two builds are paired, in any family.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/demangle.hpp"

namespace profcore::inline v1::stale {

/// A way to pair functions. Each sees only those that earlier stages left. Later releases may add more at the end.
enum class stage : std::uint8_t {
  exact,          ///< The same name and hash.
  same_name,      ///< The same name with a changed body.
  suffix,         ///< The same name but for LTO, clone and local-symbol suffixes.
  hash,           ///< A hash that one function on each side has.
  probes,         ///< The same pseudo-probe GUID.
  similarity,     ///< The weighed evidence of names, bodies and the call graph, best pairs first.
  call_graph,     ///< The same callers and callees, whatever the names.
  edit_distance,  ///< The nearest demangled name in the same namespace, within `name_similarity_threshold`.
};

/// The enumerator's name with hyphens.
constexpr std::string_view to_string(stage way) noexcept {
  constexpr const char* names[] = {"exact",  "same-name",  "suffix",     "hash",
                                   "probes", "similarity", "call-graph", "edit-distance"};
  return names[static_cast<std::uint8_t>(way)];
}

/// An old function and its partner.
struct function_match {
  std::size_t old_index = 0;  ///< Into the old profile's functions.
  std::size_t new_index = 0;  ///< Into the description's.
  stale::stage stage = stage::exact;
  std::string evidence = {};  ///< For people. Empty if the names are equal.
};

/// The stages that need no tuning, in the order in which they run by default.
inline constexpr stage default_stages[] = {stage::exact,  stage::same_name,  stage::suffix,    stage::hash,
                                           stage::probes, stage::similarity, stage::call_graph};

/// How functions are paired.
struct match_options {
  /// They run in this order. The caller keeps them alive.
  std::span<const stage> stages = default_stages;
  /// The largest distance that `stage::edit_distance` accepts. 0 turns that stage off.
  std::size_t name_similarity_threshold = 0;
  demangler demangle = runtime_demangle;
};

/// How many pairs a stage found.
struct stage_count {
  stale::stage stage = stage::exact;
  std::size_t matched = 0;
};

/// All the pairs of two builds.
struct matching {
  std::vector<function_match> matches = {};  ///< No function is in two.
  std::vector<stage_count> stages = {};      ///< In the order in which they ran.
};

}  // namespace profcore::inline v1::stale
