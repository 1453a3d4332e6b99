#pragma once

// Holding coverage against thresholds, and against an earlier measurement.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/coverage/results.hpp"

namespace profcore::inline v1::coverage {

/// A figure of a `summary` that a threshold can apply to.
enum class metric : std::uint8_t { lines, functions, regions, branches, mcdc };

/// The enumerator's name.
constexpr std::string_view to_string(metric which) noexcept {
  constexpr std::string_view names[] = {"lines", "functions", "regions", "branches", "mcdc"};
  return names[static_cast<std::uint8_t>(which)];
}

/// The least coverage that passes.
struct threshold {
  coverage::metric metric = coverage::metric::lines;
  double percent = 0;
  bool is_for_each_file = false;  ///< Otherwise it is for the totals.
};

/// Parses `METRIC=PERCENT`, or a bare `PERCENT` of lines. Anything else is `errc::invalid_argument`.
PROFCORE_API result<threshold> parse_threshold(std::string_view text, bool is_for_each_file = false);

/// A threshold that was not met, or that can't be judged.
struct shortfall {
  coverage::threshold threshold = {};
  std::string path = {};  ///< Empty for the totals.
  figure found = {};
  std::uint64_t needed = 0;  ///< How many more must be covered.
  std::string doubt = {};    ///< If not empty, why the figures can't be trusted. `found` and `needed` are then 0.
};

/// Such as `lines: 79.99% (7999 of 10000) is 0.01 points under 80%; cover 1 more`.
PROFCORE_API std::string to_string(const shortfall& failure);

namespace detail {
PROFCORE_API std::vector<shortfall> check_results(const results& all, std::span<const threshold> thresholds,
                                                  const warning_handler& on_warning, executor_ref threads);
}

/// The thresholds that fail. A figure is never rounded up to a pass. Where there is nothing to cover, a threshold
/// holds; if that is so of all the files, `on_warning` is told.
///
/// Any threshold fails, with a `doubt`, if the account shows that the figures may be too good: for a library that
/// was not found, a source that has changed or that no binary holds, a function that is left out or shares its
/// counts, or a metric that the binaries don't measure.
template <executor Executor = inline_executor>
std::vector<shortfall> check(const results& all, std::span<const threshold> thresholds,
                             const warning_handler& on_warning = {}, Executor&& threads = {}) {
  return detail::check_results(all, thresholds, on_warning, threads);
}

/// The lines of one file in an earlier measurement.
struct baseline_file {
  std::string path = {};
  std::vector<line> lines = {};  ///< Ascending.
};

/// An earlier measurement.
struct baseline {
  std::vector<baseline_file> files = {};  ///< Sorted by path.
};

/// Parses an lcov file. Records of one path are summed. `name` is for errors, which are `malformed` or `truncated`,
/// with the line.
PROFCORE_API result<baseline> parse_baseline(std::string_view text, std::string_view name = {});

/// The same for a file, or `-`. It may be compressed, and also has the errors of `file_stream`.
PROFCORE_API result<baseline> load_baseline(const std::string& path, const limits& bounds = {});

/// How one file's lines differ from the baseline.
struct file_change {
  std::string path = {};
  figure before = {};
  figure after = {};
  std::vector<line_range> gained = {};  ///< They run now, and were missed before.
  std::vector<line_range> lost = {};    ///< They ran before, and are missed now.
  std::uint64_t gained_lines = 0;       ///< Those in `gained` that hold code.
  std::uint64_t lost_lines = 0;
};

/// How the lines of a project differ from the baseline.
struct comparison {
  figure before = {};
  figure after = {};
  std::uint64_t gained = 0;  ///< Lines.
  std::uint64_t lost = 0;
  std::vector<file_change> files = {};  ///< Those that differ, new and vanished ones too, sorted by path.
};

/// Compares every line, also outside a patch, since a change can cost coverage anywhere. The baseline is taken to
/// be from before the patch, which tells where lines and files moved. A file whose lines seem to have moved
/// without that has only its figures, and `on_warning` is told. It is `errc::incompatible` if the two have no path
/// in common.
PROFCORE_API result<comparison> compare(const results& now, const baseline& before,
                                        const warning_handler& on_warning = {});

}  // namespace profcore::inline v1::coverage
