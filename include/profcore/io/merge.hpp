#pragma once

// What the merges of all families share.

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/io/file_stream.hpp"
#include "profcore/io/merge_report.hpp"
#include "profcore/io/stream.hpp"

namespace profcore::inline v1 {

/// A file to merge.
struct merge_input {
  std::string path = {};  ///< `-` is standard input.
  /// Multiplies its counts. 0 is `errc::invalid_argument`.
  std::uint64_t weight = 1;
  /// Read in place of opening `path`, for a pipe that `detect_format` has looked into.
  file_stream* opened = nullptr;
  /// The sum will replace it, so no `failure_mode` may leave it out, and a conflict that sets counts aside is an
  /// error.
  bool is_total = false;
};

/// Which bad inputs fail a merge. Otherwise they are left out, with a warning.
enum class failure_mode : std::uint8_t {
  any,   ///< One bad input does.
  all,   ///< Only if no input is good.
  warn,  ///< None does.
};

/// What every family's `merge_options` has.
struct basic_merge_options {
  profcore::limits limits = {};
  /// Called on the caller's thread, in the order of the inputs.
  warning_handler on_warning = {};
  /// Called after each input, from any thread but never from two at once.
  std::function<void(std::size_t done, std::size_t total)> on_progress = {};
  failure_mode fail_on = failure_mode::any;
  /// The merge fails if a larger share of its inputs is bad or empty.
  double max_lost_percent = 100;
  /// Receives the account, also when the merge fails.
  merge_report* report = nullptr;
  /// Called with the size of each piece that is read from an input, from any thread but never from two at once.
  std::function<void(std::uint64_t bytes)> on_read = {};
  /// Goes on, with a warning, where part of an input cannot be kept, BOLT profiles seem to be of several builds, or
  /// a conflict would cost a total or a consumed file counts.
  bool allow_loss = false;
};

/// What every family's `merger` can do. It sums inputs, each whole or not at all, and their order never matters.
/// `finish()` gives the sum and leaves the merger empty. `snapshot()` gives the same and leaves it as it was.
/// After either, `conflicts()` lists what was set aside.
template <class M>
concept profile_merger =
    std::movable<M> && requires(M sum, memory_stream in, typename M::profile_type whole, std::uint64_t weight) {
      { sum.add(in, weight) } -> std::same_as<result<input_info>>;
      { sum.add(std::move(whole), weight) } -> std::same_as<result<void>>;
      { sum.add(std::move(sum)) } -> std::same_as<result<void>>;
      { sum.snapshot() } -> std::same_as<result<typename M::profile_type>>;
      { sum.finish() } -> std::same_as<result<typename M::profile_type>>;
      { sum.conflicts() } -> std::convertible_to<std::vector<conflict>>;
    };

}  // namespace profcore::inline v1
