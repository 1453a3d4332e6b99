// Whether a profile is inlined as its binary was.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "profcore/detail/stale/sample/machine_code.hpp"
#include "profcore/detail/stale/sample/old_samples.hpp"

namespace profcore::inline v1::stale::detail {

struct shape_fit {
  std::size_t compared = 0, misfits = 0;
};

/// Counts the top-level functions that a binary has only inlined, and their inlinees that it only calls.
template <class = void>
shape_fit compare_shape(const old_samples<>& samples, const source_index<>& olds, const source_index<>& source,
                        const machine_code<>& code) {
  const auto function_of = [&](const sample::function& each) {
    return source.find(olds.name_of(samples.id_of(each.name)));
  };
  shape_fit fit;
  for (const sample::function& top : samples.profile.functions) {
    const std::uint32_t function = function_of(top), scope = code.own_scope_of(function);
    if (function == no_index || code.is_folded(function) ||
        std::ranges::none_of(source.functions[function].places, &source_place::is_in_binary))
      continue;
    fit.compared += 1 + top.inlinees.size();
    if (scope == no_index) {
      ++fit.misfits;
      continue;
    }
    index_list inlined;
    for (const std::uint32_t each : code.scopes[scope].inlinees) inlined.push_back(code.scopes[each].function);
    make_set(inlined);
    for (const sample::function& each : top.inlinees) {
      if (!contains(inlined, function_of(each)) && code.calls(scope, function_of(each))) ++fit.misfits;
    }
  }
  return fit;
}

/// Whether a profile has contexts, has inlinees that were made of them, or was flattened. Where only the new binary
/// is known, it takes more misfits than edits to the source give.
template <class = void>
bool has_own_shape(const sample::profile& samples, const shape_fit& fit, bool is_of_old_binary) {
  constexpr std::size_t least_misfits = 10, one_in = 8;
  const sample::profile_kind& kind = samples.kind;
  bool found =
      sample::detail::has_contexts(samples) || kind.preinlined || (kind.probe_based && kind.flow_sensitive);
  for (const sample::function& top : samples.functions)
    sample::detail::walk(top, [&](const sample::function& each) { found = found || each.attributes != 0; });
  return found ||
         (is_of_old_binary ? fit.misfits != 0 : fit.misfits >= std::max(least_misfits, fit.compared / one_in));
}

}  // namespace profcore::inline v1::stale::detail
