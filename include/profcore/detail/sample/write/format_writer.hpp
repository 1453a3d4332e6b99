#pragma once

// What the writers of all formats have in common.

#include <vector>

#include "profcore/detail/io/conflict_warning.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/sample/write/survey.hpp"
#include "profcore/sample/normalize.hpp"

namespace profcore::inline v1::sample::detail {

/// Writes a profile that is in order, and that the format can hold.
using format_writer = result<void> (*)(const profile& samples, const survey& content, const write_options& options,
                                       output& out, executor_ref threads);

template <class = void>
profile ordered_copy(profile samples, const warning_handler& on_warning) {
  const std::vector<conflict> conflicts = normalize(samples, on_warning);
  if (!conflicts.empty()) warn(on_warning, conflict_warning(conflicts));
  return samples;
}

template <class = void>
result<void> write_with(format_writer put, const profile& samples, sink_ref to, const write_options& options,
                        executor_ref threads) {
  const result<survey> content = survey_for_writing(samples, options, threads);
  if (!content) return content.error();
  if (!content->is_in_order)
    return write_with(put, ordered_copy(samples, options.on_warning), to, options, threads);
  output out(to);
  PROFCORE_DETAIL_TRY(put(samples, *content, options, out, threads));
  return out.flush();
}

}  // namespace profcore::inline v1::sample::detail
