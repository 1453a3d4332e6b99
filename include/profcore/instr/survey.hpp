#pragma once

// The totals and a few functions of a profile that may be too large to hold.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/profile.hpp"
#include "profcore/instr/summary.hpp"
#include "profcore/io/executor.hpp"

namespace profcore::inline v1::instr {

/// What `survey` looks at, and what it keeps.
struct survey_options {
  read_options reading = {};
  /// Of an IR profile, only the records of one pass are looked at: the context-sensitive or the plain.
  bool context_sensitive = false;
  /// For the summary.
  std::span<const std::uint32_t> cutoffs = default_cutoffs;
  /// Asked about each record that is looked at, on any of the threads. If it is empty, it picks none.
  std::function<bool(const record&)> keep = {};
  /// Also keeps enough records for `hottest` to list this many, with or without those that have pseudo counts.
  std::size_t keep_hottest = 0;
  /// Keeps the names of all functions, so that a `name_table` of the result knows call targets and traces.
  bool keep_names = false;
};

/// What `survey` found.
struct profile_survey {
  summary figures = {};   ///< Of all the records that were looked at.
  record_list kept = {};  ///< In the order of the file, with its metadata.
};

namespace detail {
PROFCORE_API result<profile_survey> survey_profile(stream_ref in, const survey_options& options,
                                                   executor_ref threads);
}

/// Summarizes a profile in one pass. Of an indexed or text file, it holds little more than what it keeps.
/// The errors are those of `read_as_stored`.
template <stream Stream, executor Executor = inline_executor>
result<profile_survey> survey(Stream&& in, const survey_options& options = {}, Executor&& threads = {}) {
  return detail::survey_profile(in, options, threads);
}

/// A survey of the file at `path` that keeps the records of one name, if there are any. Of an indexed file it reads
/// only those and the summary that its writer stored, so the size of the file doesn't matter.
PROFCORE_API result<profile_survey> survey_function(const std::string& path, std::string_view name,
                                                    bool context_sensitive = false,
                                                    const read_options& options = {});

}  // namespace profcore::inline v1::instr
