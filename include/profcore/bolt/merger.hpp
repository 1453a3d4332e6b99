// Summing BOLT profiles.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/bolt/profile.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/io/merge.hpp"

namespace profcore::inline v1::bolt {

/// How BOLT profiles are merged.
struct merge_options : basic_merge_options {};

/// Sums profiles of one build, all fdata or all YAML. Every count is multiplied by its input's weight and stops at
/// the largest value that llvm-bolt reads. An input is added whole or not at all, and their order never matters.
///
/// A function whose hash, id or blocks differ between inputs is `errc::incompatible`: calls name their targets
/// by an ordinal in one binary, so no part of another build's profile can be kept as it is. Different build ids,
/// and samples of different events, are the same error unless `allow_loss` is set.
class merger {
 public:
  /// Of `options`, it uses `limits`, `on_warning` and `allow_loss`.
  PROFCORE_API explicit merger(merge_options options = {});

  /// Adds fdata or YAML. It fails as `read` does, but an empty input is only a warning. A weight of 0 is
  /// `errc::invalid_argument`, and a function that is listed twice `errc::duplicate`.
  template <stream Stream>
  result<input_info> add(Stream&& in, std::uint64_t weight = 1) {
    return add_stream(in, weight);
  }

  /// Adds a profile. One that breaks the model's rules is `errc::invalid_argument`.
  PROFCORE_API result<void> add(profile input, std::uint64_t weight = 1);

  /// Takes over what another merger holds.
  PROFCORE_API result<void> add(merger&& other);

  /// The sum, which leaves the merger empty. It is `errc::empty` if no input held a profile, and without
  /// `allow_loss`, `errc::conflict` if two functions have one id.
  PROFCORE_API result<profile> finish();

  /// The same, but the merger keeps its sum.
  PROFCORE_API result<profile> snapshot();

  /// Always empty, since functions that disagree fail the merge.
  std::vector<conflict> conflicts() const { return {}; }

  using profile_type = profile;
  struct state;

 private:
  PROFCORE_API result<input_info> add_stream(const profcore::detail::stream_ref& in, std::uint64_t weight);

  profcore::detail::owned<state> state_;
};

namespace detail {

using namespace profcore::detail;

PROFCORE_API result<profile> merge_inputs(std::span<const merge_input> inputs, const merge_options& options,
                                          executor_ref threads);

}  // namespace detail

/// Merges files, and accounts for each in `options.report`. Which bad inputs fail it is up to `options.fail_on` and
/// `options.max_lost_percent`.
template <executor Executor = inline_executor>
result<profile> merge(std::span<const merge_input> inputs, const merge_options& options = {},
                      Executor&& threads = {}) {
  return detail::merge_inputs(inputs, options, threads);
}

}  // namespace profcore::inline v1::bolt
