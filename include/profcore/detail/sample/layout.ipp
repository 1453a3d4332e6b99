#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "profcore/detail/sample/transform/cold_contexts.hpp"
#include "profcore/detail/sample/transform/nester.hpp"
#include "profcore/sample/layout.hpp"

namespace profcore::inline v1::sample {

namespace detail {

/// Makes a function of each inlinee of `caller`, and leaves a call in its place.
template <class = void>
void outline_inlinees(function& caller, std::vector<function>& outlined, overflow_watch& sums) {
  for (function& inlinee : std::exchange(caller.inlinees, {})) {
    const std::uint64_t calls = estimate_entry_count(inlinee);
    caller.body.push_back({std::exchange(inlinee.at, {}), calls, {{inlinee.name, calls}}});
    caller.total -= std::min(inlinee.total, caller.total);
    sums.add(caller.total, calls, caller.name);
    outline_inlinees(inlinee, outlined, sums);
    outlined.push_back(std::move(inlinee));
  }
}

}  // namespace detail

PROFCORE_DEFINITION std::vector<conflict> flatten(profile& samples, const warning_handler& on_warning) {
  if (detail::has_contexts(samples)) {
    samples.kind.context_sensitive = false;
    for (function& each : samples.functions) {
      each.context.clear();
      each.attributes = 0;
    }
    return normalize(samples, on_warning);
  }
  detail::normalizer<> lists;
  std::vector<function> outlined;
  for (function& each : samples.functions) detail::outline_inlinees(each, outlined, lists.sums);
  detail::move_to_end(samples.functions, outlined);
  lists.order(samples);
  for (function& each : samples.functions) each.head = estimate_entry_count(each);
  return std::move(lists).finish(on_warning);
}

PROFCORE_DEFINITION std::vector<conflict> nest(profile& samples, const nest_options& options,
                                               const warning_handler& on_warning) {
  detail::normalizer<> lists;
  lists.order(samples);
  if (detail::has_contexts(samples)) {
    samples.kind.context_sensitive = false;
    samples.functions =
        detail::nester<>(detail::context_forest<>(std::move(samples.functions)), options, lists.sums).run();
    lists.order(samples);
  }
  return std::move(lists).finish(on_warning);
}

PROFCORE_DEFINITION std::vector<conflict> reduce_cold_contexts(profile& samples,
                                                               const cold_context_options& options,
                                                               const warning_handler& on_warning) {
  if (!options.merge && !options.trim) return {};
  detail::normalizer<> lists;
  lists.order(samples);
  detail::context_forest<> contexts(std::move(samples.functions));
  detail::cold_context_reducer<>(contexts, options, lists).run();
  samples.functions = std::move(contexts).into_contexts();
  return std::move(lists).finish(on_warning);
}

PROFCORE_DEFINITION std::vector<conflict> mask_discriminators(profile& samples, discriminator_pass pass,
                                                              const warning_handler& on_warning) {
  if (pass == discriminator_pass::last) return {};
  constexpr unsigned base_bits = 8, bits_per_pass = 6;
  const std::uint32_t mask = (std::uint32_t{1} << (base_bits + bits_per_pass * static_cast<unsigned>(pass))) - 1;
  for (function& top : samples.functions) {
    detail::walk(top, [&](function& each) {
      each.at.discriminator &= mask;
      for (body_line& line : each.body) line.at.discriminator &= mask;
      for (vtable_count& vtable : each.vtables) vtable.at.discriminator &= mask;
    });
  }
  return normalize(samples, on_warning);
}

}  // namespace profcore::inline v1::sample
