// Summing sample profiles.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/io/merge.hpp"
#include "profcore/sample/profile.hpp"

namespace profcore::inline v1::sample {

/// How sample profiles are merged.
struct merge_options : basic_merge_options {
  /// Gives each function, inlinee, call target and vtable its new name. What then coincides is summed.
  std::function<std::string(std::string_view)> rename = {};
};

/// Sums profiles. The result does not depend on the order of the inputs:
///  - Counts add, times their input's weight, and stop at 2^64-1 with a warning.
///  - Attributes, symbol lists and the marks of `profile_kind` are united.
///  - A hash joins the name that it is the hash of, wherever that name occurs.
///  - Of copies with different checksums, the larger total is kept, then the smaller checksum.
/// An input that fails adds nothing.
class merger {
 public:
  /// Of `options`, it uses `limits`, `on_warning`, `allow_loss` and `rename`.
  PROFCORE_API explicit merger(merge_options options = {});

  /// Adds an input of any sample format. It fails as `read` does, with `errc::invalid_argument` for a weight of 0,
  /// and with `errc::incompatible` if only one of it and the sum is context-sensitive, or only one probe-based.
  template <stream Stream>
  result<input_info> add(Stream&& in, std::uint64_t weight = 1) {
    return add_stream(in, weight);
  }

  /// Adds a profile, which need not be in order.
  PROFCORE_API result<void> add(const profile& samples, std::uint64_t weight = 1);

  /// Takes over all that `other` has summed.
  PROFCORE_API result<void> add(merger&& other);

  /// The sum so far. The merger is then empty.
  PROFCORE_API result<profile> finish();

  /// The sum so far. The merger keeps it.
  PROFCORE_API result<profile> snapshot();

  /// The clashes of checksums that the last `finish()` or `snapshot()` settled.
  const std::vector<conflict>& conflicts() const noexcept { return conflicts_; }

  using profile_type = profile;
  struct state;

 private:
  PROFCORE_API result<input_info> add_stream(const profcore::detail::stream_ref& in, std::uint64_t weight);

  profcore::detail::owned<state> state_;
  std::vector<conflict> conflicts_;
};

namespace detail {

using namespace profcore::detail;

PROFCORE_API result<profile> merge_inputs(std::span<const merge_input> inputs, const merge_options& options,
                                          executor_ref threads);

}  // namespace detail

/// Merges files of any sample format, with the account in `options.report`. Which bad inputs fail it is up to
/// `options.fail_on` and `options.max_lost_percent`.
template <executor Executor = inline_executor>
result<profile> merge(std::span<const merge_input> inputs, const merge_options& options = {},
                      Executor&& threads = {}) {
  return detail::merge_inputs(inputs, options, threads);
}

}  // namespace profcore::inline v1::sample
