#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/trace/flat_line_generator.hpp"
#include "profcore/detail/trace/line_generator.hpp"
#include "profcore/detail/trace/probe_generator.hpp"
#include "profcore/sample/layout.hpp"
#include "profcore/sample/normalize.hpp"
#include "profcore/sample/summary.hpp"

namespace profcore::inline v1::trace {
namespace detail {

/// Every object file has initializers of these names, so their samples belong to no one function.
template <class Function>
void drop_ambiguous(std::vector<Function>& functions) {
  std::erase_if(functions, [](const Function& each) {
    const std::string_view name = each.name.text();
    if (name.size() < 2 || name[1] != '_') return false;
    return name.starts_with("__cxx_global_var_init") || name.starts_with("__tls_init");
  });
  for (Function& each : functions) {
    if (!each.inlinees.empty()) drop_ambiguous(each.inlinees);
  }
}

/// All that a summary needs of a profile with contexts, without the cost of copying those.
template <class Deferred>
sample::profile lines_by_function(const sample::profile& samples) {
  sample::profile sums;
  table<sample::detail::name_key, std::size_t> places;
  for (const sample::function& each : samples.functions) {
    const auto [place, is_new] = places.insert(sample::detail::name_key::of(each.name));
    if (is_new) {
      place = sums.functions.size();
      sums.functions.emplace_back();
    }
    sample::function& sum = sums.functions[place];
    for (const sample::body_line& line : each.body) increase(sum.line_at(line.at).count, line.count);
    for (const sample::function& inlinee : each.inlinees) sum.inlinees.push_back(inlinee);
  }
  return sums;
}

/// `refine`, for a profile that is in the model's order.
template <class Deferred>
void refine_ordered(sample::profile& samples, const refine_options& options, std::vector<conflict>& conflicts) {
  const auto keep = [&](std::vector<conflict> more) { sample::detail::move_to_end(conflicts, more); };
  const auto threshold = [&](const std::optional<std::uint64_t>& count, std::uint32_t cutoff) {
    if (count) return *count;
    if (!sample::detail::has_contexts(samples)) return sample::summarize(samples).threshold(cutoff);
    return sample::summarize(lines_by_function<Deferred>(samples)).threshold(cutoff);
  };
  if (sample::detail::has_contexts(samples)) {
    if (options.merge_cold_contexts || options.trim_cold) {
      keep(sample::reduce_cold_contexts(
          samples, {threshold(options.hot_count, options.hot_cutoff), options.merge_cold_contexts,
                    options.trim_cold, options.cold_context_depth}));
    }
    if (options.nest_contexts) keep(sample::nest(samples, {options.duplicate_into_base}));
  } else if (options.trim_cold) {
    const std::uint64_t cold = threshold(options.cold_count, options.cold_cutoff);
    std::erase_if(samples.functions, [&](const sample::function& each) { return each.total < cold; });
  }
  drop_ambiguous(samples.functions);
  if (options.mark_preinlined) {
    samples.kind.preinlined = true;
    for (sample::function& top : samples.functions) {
      sample::detail::walk(top,
                           [](sample::function& each) { each.attributes |= sample::attribute::should_be_inlined; });
    }
  }
}

inline result<void> check_contexts(const counters& counts, bool uses_probes, const limits& bounds) {
  const bool fits =
      counts.contexts == context_form::none || (counts.contexts == context_form::call_sites) == uses_probes;
  for (const counter_block& block : counts.blocks) {
    if (!fits && !(block.frames.empty() && block.call_sites.empty())) {
      return fail(errc::incompatible,
                  {uses_probes ? "the counters' contexts are lines, but the binary has pseudo-probes; ignore "
                                 "those with --use-dwarf-correlation"
                               : "the counters' contexts are call sites, which need pseudo-probes"});
    }
    if (block.frames.size() > std::uint64_t{bounds.max_nesting} + 1) {
      return fail(errc::limit_exceeded,
                  {"a context has more callers than the limit of ", bounds.max_nesting, " (max_nesting)"});
    }
  }
  return {};
}

template <symbolizer Code, executor Executor>
result<std::vector<sample::function>> generate_functions(const counters& counts, Code& code,
                                                         const generate_options& options, Executor& threads) {
  const bool is_flat = counts.contexts == context_form::none;
  if constexpr (probe_symbolizer<Code>) {
    if (code.uses_probes()) {
      return is_flat ? probe_generator(code, options).without_contexts(counts.blocks[0])
                     : probe_generator(code, options).with_contexts(counts);
    }
  }
  return is_flat ? flat_line_generator(code, options).generate(counts.blocks[0], threads)
                 : line_generator(code, options).generate(counts);
}

}  // namespace detail

/// Applies `options` to a profile, as `generate` does. Returns the copies of functions that could not be summed.
template <class Deferred = void>
std::vector<conflict> refine(sample::profile& samples, const refine_options& options = {}) {
  std::vector<conflict> conflicts = sample::normalize(samples);
  detail::refine_ordered<Deferred>(samples, options, conflicts);
  return conflicts;
}

/// The sample profile of `counts`: by pseudo-probes if `code` uses them and by lines otherwise, with contexts if
/// the counters have them. Threads share the work on lines without contexts, if `code` is an `elf_symbolizer`.
template <symbolizer Code, executor Executor = inline_executor>
result<sample::profile> generate(const counters& counts, Code& code, const generate_options& options = {},
                                 Executor&& threads = {}) {
  const bool uses_probes = detail::uses_probes(code);
  PROFCORE_DETAIL_TRY(detail::check_counters(counts));
  PROFCORE_DETAIL_TRY(detail::check_contexts(counts, uses_probes, options.limits));
  if (!listing_symbolizer<Code> && (options.list_symbols || options.fill_zero_for_all_functions)) {
    return detail::fail(errc::invalid_argument, {"the symbolizer cannot list all functions"});
  }
  result<std::vector<sample::function>> functions = detail::generate_functions(counts, code, options, threads);
  if (!functions) return functions.error();
  if (functions->empty()) {
    return detail::fail(errc::empty,
                        {"none of the sampled code of ", detail::quoted{code.layout().name}, " has ",
                         uses_probes ? "pseudo-probes; compile it with -fpseudo-probe-for-profiling"
                                     : "line information; compile it with -g -fdebug-info-for-profiling"});
  }
  sample::profile samples{.kind = {.context_sensitive = counts.contexts != context_form::none,
                                   .probe_based = uses_probes,
                                   .flow_sensitive = code.layout().has_flow_sensitive_discriminators}};
  if constexpr (listing_symbolizer<Code>) {
    std::vector<function_range> all;
    if (options.list_symbols) PROFCORE_DETAIL_TRY(code.all_functions(all));
    for (const function_range& each : all) samples.symbols.emplace_back(each.name);
  }
  // Only the symbols need sorting, since the generators keep the model's order.
  std::vector<conflict> conflicts = sample::normalize(samples);
  samples.functions = *std::move(functions);
  detail::refine_ordered<std::void_t<Code>>(samples, options.refine, conflicts);
  if (!conflicts.empty()) detail::warn(options.on_warning, detail::conflict_warning(conflicts));
  return samples;
}

/// The samples a line has, on average, in the most thinly sampled of the functions that make up `cutoff` millionths
/// of the profile. llvm-profgen advises more samples below 50.
template <class = void>
double density(const sample::profile& samples, std::uint32_t cutoff = sample::hot_cutoff) {
  struct measure {
    double density;
    std::uint64_t count;
  };
  std::vector<measure> measures;
  std::uint64_t total = 0;
  for (const sample::function& top : samples.functions) {
    std::uint64_t lines = 0, count = 0;
    sample::detail::walk(top, [&](const sample::function& each) {
      lines += each.body.size();
      for (const sample::body_line& line : each.body) detail::increase(count, line.count);
    });
    if (lines != 0) measures.push_back({static_cast<double>(count) / static_cast<double>(lines), count});
    detail::increase(total, count);
  }
  detail::sort(measures, [](const measure& a, const measure& b) { return a.density > b.density; });
  double lowest = 0;
  std::uint64_t covered = 0;
  for (const measure& each : measures) {
    if (static_cast<double>(covered) >= static_cast<double>(total) * cutoff / 1e6) break;
    detail::increase(covered, each.count);
    lowest = each.density;
  }
  return lowest;
}

}  // namespace profcore::inline v1::trace
