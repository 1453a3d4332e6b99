#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/trace/generate/address_generator.hpp"
#include "profcore/detail/trace/generate/flat_line_generator.hpp"
#include "profcore/detail/trace/generate/line_generator.hpp"
#include "profcore/detail/trace/generate/probe_generator.hpp"
#include "profcore/detail/trace/generate/refiner.hpp"
#include "profcore/detail/trace/generate/sampled_code.hpp"
#include "profcore/trace/generate.hpp"

namespace profcore::inline v1::trace {

namespace detail {

inline result<void> check_contexts(const counters& counts, bool uses_probes, const limits& bounds) {
  const bool fits =
      counts.contexts == context_form::none || (counts.contexts == context_form::call_sites) == uses_probes;
  for (const counter_block& block : counts.blocks) {
    if (!fits && !(block.frames.empty() && block.call_sites.empty())) {
      if (!uses_probes)
        return fail(errc::incompatible, {"the counters' contexts are call sites, which need pseudo-probes"});
      return fail(errc::incompatible,
                  {"the counters' contexts are lines, but the binary has pseudo-probes; ignore those with ",
                   remedy::symbol_no_probes});
    }
    if (block.frames.size() > std::uint64_t{bounds.max_nesting} + 1) {
      return fail(errc::limit_exceeded,
                  {"a context has more callers than the limit of ", bounds.max_nesting, " (max_nesting)"});
    }
  }
  return {};
}

template <class = void>
result<std::vector<sample::function>> generate_functions(const counters& counts, code_ref code,
                                                         std::span<const probe> probes,
                                                         const generate_options& options, executor_ref threads) {
  if (counts.is_branchless()) {
    result<std::vector<range_count>> blocks = sampled_blocks(code, counts.ips);
    if (!blocks) return blocks.error();
    if (!code.uses_probes()) return lines_of_addresses(code, counts.ips, *blocks, options);
    return probe_generator<>(code, probes, options).without_contexts({.ranges = *std::move(blocks)});
  }
  return code.uses_probes() ? probe_generator<>(code, probes, options).without_contexts(counts.blocks[0])
                            : flat_line_generator<>(code, options).generate(counts.blocks[0], threads);
}

/// `meanwhile` may use the code.
template <class = void>
result<context_forest<>> generate_contexts(const counters& counts, code_ref code, std::span<const probe> probes,
                                           const generate_options& options, executor_ref threads,
                                           function_ref<void()> meanwhile) {
  result<context_forest<>> counted = context_forest<>();
  if (code.uses_probes()) {
    counted = probe_generator<>(code, probes, options).with_contexts(counts);
    meanwhile();
    return counted;
  }
  if (code.stock() == nullptr) threads = one_thread;  // A user's symbolizer stays on the calling thread.
  line_generator<> lines(code, options);
  PROFCORE_DETAIL_TRY(lines.prepare(counts, threads));
  side_by_side(threads, [&] { counted = std::move(lines).generate(counts); }, meanwhile);
  return counted;
}

/// `functions` are in the model's order, and stay so.
template <class = void>
result<void> add_vtable_loads(std::vector<sample::function>& functions, std::span<const vtable_load> loads,
                              code_ref code) {
  const discriminator_codec codec{code.layout().has_flow_sensitive_discriminators};
  sample::function all{.inlinees = std::move(functions)};
  std::vector<source_frame> frames;
  for (const vtable_load& each : loads) {
    frames.clear();
    PROFCORE_DETAIL_TRY(code.frames_at(each.address, frames));
    sample::function* place = &all;
    sample::line_location at;
    for (const source_frame& frame : frames)
      place = &place->inlinee_at(std::exchange(at, codec.location(frame)), canonical_name(frame.function));
    if (!frames.empty()) increase(place->vtable_at(at, each.vtable), each.count);
  }
  functions = std::move(all.inlinees);
  return {};
}

PROFCORE_DEFINITION result<sample::profile> generate_profile(const counters& counts, code_ref code,
                                                             const generate_options& options,
                                                             executor_ref threads) {
  const bool uses_probes = code.uses_probes(),
             has_contexts = counts.contexts != context_form::none && !counts.is_branchless();
  const preinline_options* const preinline = options.preinline && has_contexts ? &*options.preinline : nullptr;
  PROFCORE_DETAIL_TRY(check_counters(counts));
  PROFCORE_DETAIL_TRY(check_contexts(counts, uses_probes, options.limits));
  if (!code.can_list() && (options.list_symbols || options.fill_zero_for_all_functions))
    return fail(errc::invalid_argument, {"the symbolizer cannot list all functions"});
  if (!counts.vtable_loads.empty() && (uses_probes || has_contexts)) {
    return fail(errc::incompatible, {"vtable counts need a profile by lines and without contexts; use ",
                                     remedy::symbol_no_probes, " and ", remedy::trace_ignore_stacks});
  }
  const auto addresses = uses_probes ? sampled_addresses(counts) : std::vector<std::uint64_t>{};
  const result<std::span<const probe>> probes =
      uses_probes ? code.probes_around(addresses) : std::span<const probe>{};
  if (!probes) return probes.error();
  result<double> undescribed = 0.0;
  result<code_sizes<>> sizes = code_sizes<>();
  const auto measure_code = [&] {
    if (options.on_warning) undescribed = undescribed_percent(code, counts);
    if (preinline != nullptr && preinline->use_code_size)
      sizes = measure_functions(code, uses_probes ? addresses : sampled_addresses(counts), *probes);
  };
  result<std::vector<sample::function>> functions = std::vector<sample::function>();
  std::optional<context_forest<>> contexts;
  if (has_contexts) {
    result<context_forest<>> counted = generate_contexts(counts, code, *probes, options, threads, measure_code);
    if (!counted) return counted.error();
    contexts = *std::move(counted);
  } else {
    functions = generate_functions(counts, code, *probes, options, threads);
    if (!functions) return functions.error();
    measure_code();
  }
  if (contexts ? contexts->samples.empty() : functions->empty()) {
    return fail(errc::empty, {"none of the sampled code of ", quoted{code.layout().name}, " has ",
                              uses_probes ? "pseudo-probes; compile it with -fpseudo-probe-for-profiling"
                                          : "line information; compile it with -g -fdebug-info-for-profiling"});
  }
  PROFCORE_DETAIL_TRY(add_vtable_loads(*functions, counts.vtable_loads, code));
  if (!undescribed) return undescribed.error();
  warn_of_undescribed(code.layout(), *undescribed, options.on_warning);
  sample::profile samples{.kind = {.context_sensitive = has_contexts,
                                   .probe_based = uses_probes,
                                   .flow_sensitive = code.layout().has_flow_sensitive_discriminators}};
  std::vector<function_range> all;
  if (options.list_symbols) PROFCORE_DETAIL_TRY(code.all_functions(all));
  for (const function_range& each : all) samples.symbols.emplace_back(each.name);
  sample::normalize(samples);  // Only the symbols need it, since the generators keep the model's order.
  samples.functions = *std::move(functions);
  if (!uses_probes) discriminator_codec{samples.kind.flow_sensitive}.join_copies(samples, threads);
  if (!sizes) return sizes.error();
  refiner<> steps(samples, options.refine, options.on_warning, threads, std::move(contexts));
  if (preinline != nullptr) steps.preinline(*preinline, *sizes);
  std::move(steps).finish_and_warn();
  return samples;
}

PROFCORE_DEFINITION result<void> refine_profile(sample::profile& samples, code_ref code,
                                                const generate_options& options) {
  const preinline_options* const preinline =
      options.preinline && sample::detail::has_contexts(samples) ? &*options.preinline : nullptr;
  const auto refine = [&](const code_sizes<>& sizes) {
    refiner<> steps(samples, options.refine, options.on_warning, one_thread);
    steps.normalize();
    if (preinline != nullptr) steps.preinline(*preinline, sizes);
    std::move(steps).finish_and_warn();
    return result<void>{};
  };
  if (preinline == nullptr || !preinline->use_code_size) return refine({});
  table<sample::detail::name_key, bool> names;
  for (const sample::function& each : samples.functions) {
    names[sample::detail::name_key::of(each.name)] = true;
    for (const sample::frame& caller : each.context) names[sample::detail::name_key::of(caller.name)] = true;
  }
  std::vector<function_range> all;
  PROFCORE_DETAIL_TRY(code.all_functions(all));
  std::vector<std::uint64_t> addresses;
  for (const function_range& each : all) {
    const std::string_view name = canonical_name(each.name);
    if (names.find({name}) != nullptr || names.find({{}, name_hash(name)}) != nullptr)
      addresses.push_back(each.begin);
  }
  if (addresses.empty())
    return fail(errc::wrong_binary, {quoted{code.layout().name}, " has none of the profile's functions"});
  const result<std::span<const probe>> probes =
      code.uses_probes() ? code.probes_around(addresses) : std::span<const probe>{};
  if (!probes) return probes.error();
  result<code_sizes<>> sizes = measure_functions(code, addresses, *probes);
  if (!sizes) return sizes.error();
  return refine(*std::move(sizes));
}

PROFCORE_DEFINITION double measure_density(const sample::profile& samples, std::uint32_t cutoff,
                                           executor_ref threads) {
  struct measure {
    double density = -1, count = 0;  // A sum of counts may pass 2^64.
  };
  std::vector<measure> measures(samples.functions.size());
  sample::detail::list_parts(measures.size(), threads).for_each([&](const sample::detail::list_part& part) {
    for (std::size_t i = part.begin; i < part.end; ++i) {
      std::uint64_t lines = 0;
      double count = 0;
      sample::detail::walk(samples.functions[i], [&](const sample::function& each) {
        lines += each.body.size();
        for (const sample::body_line& line : each.body) count += static_cast<double>(line.count);
      });
      if (lines != 0) measures[i] = {count / static_cast<double>(lines), count};
    }
  });
  std::erase_if(measures, [](const measure& each) { return each.density < 0; });
  double total = 0;
  for (const measure& each : measures) total += each.count;
  std::sort(measures.begin(), measures.end(),
            [](const measure& a, const measure& b) { return a.density > b.density; });
  double lowest = 0, covered = 0;
  for (const measure& each : measures) {
    if (covered >= total * cutoff / 1e6) break;
    covered += each.count;
    lowest = each.density;
  }
  return lowest;
}

}  // namespace detail

PROFCORE_DEFINITION std::vector<conflict> refine(sample::profile& samples, const refine_options& options) {
  detail::refiner<> steps(samples, options, {}, detail::one_thread);
  steps.normalize();
  return std::move(steps).finish();
}

PROFCORE_DEFINITION double density(const sample::profile& samples, std::uint32_t cutoff) {
  return detail::measure_density(samples, cutoff, detail::one_thread);
}

}  // namespace profcore::inline v1::trace
