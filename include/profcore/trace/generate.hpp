// From counters to a sample profile.
#pragma once

#include <cstdint>
#include <vector>

#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/io/merge_report.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/trace/generate_options.hpp"

namespace profcore::inline v1::trace {

namespace detail {
PROFCORE_API result<sample::profile> generate_profile(const counters& counts, code_ref code,
                                                      const generate_options& options, executor_ref threads);
PROFCORE_API result<void> refine_profile(sample::profile& samples, code_ref code, const generate_options& options);
PROFCORE_API double measure_density(const sample::profile& samples, std::uint32_t cutoff, executor_ref threads);
}  // namespace detail

/// The sample profile of `counts`: by pseudo-probes if `code` uses them and by lines otherwise, with contexts if
/// the counters have them. Threads share the work, but only an `elf_symbolizer` is used by two at a time.
/// Branchless counters give a less exact profile, which has no call targets.
///
/// It fails with the symbolizer's error, with `errc::empty` if none of the sampled code has lines or probes, with
/// `errc::incompatible` if contexts or vtable loads do not suit the binary's kind, with `errc::limit_exceeded`, and
/// with `errc::invalid_argument` for counters that break their rules or an option that the symbolizer cannot serve.
template <symbolizer Code, executor Executor = inline_executor>
result<sample::profile> generate(const counters& counts, Code& code, const generate_options& options = {},
                                 Executor&& threads = {}) {
  return detail::generate_profile(counts, detail::code_ref(&code), options, threads);
}

/// Applies `options` to a profile, as `generate` does. Returns the copies of functions that could not be summed.
PROFCORE_API std::vector<conflict> refine(sample::profile& samples, const refine_options& options = {});

/// The same with `options.refine`, after the pre-inliner if `options.preinline` asks for it. That takes the sizes
/// of functions from `code`, and fails with its error, or with `errc::wrong_binary` if it has none of them.
template <listing_symbolizer Code>
result<void> refine(sample::profile& samples, Code& code, const generate_options& options) {
  return detail::refine_profile(samples, detail::code_ref(&code), options);
}

/// The samples a line has, on average, in the most thinly sampled of the functions that make up `cutoff` millionths
/// of the profile. llvm-profgen advises more samples below 50.
PROFCORE_API double density(const sample::profile& samples, std::uint32_t cutoff = sample::hot_cutoff);

/// The same, with threads that share the functions.
template <executor Executor>
double density(const sample::profile& samples, std::uint32_t cutoff, Executor&& threads) {
  return detail::measure_density(samples, cutoff, threads);
}

}  // namespace profcore::inline v1::trace
