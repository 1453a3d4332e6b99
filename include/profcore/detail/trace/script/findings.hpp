#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/io/read/line_reader.hpp"
#include "profcore/detail/trace/read/sample_notes.hpp"

namespace profcore::inline v1::trace::detail {

/// What was found in a script, or in a part of one. Lines count from the part's start.
template <class = void>
struct script_findings {
  static constexpr std::size_t most_warnings = 5;

  trace_info info;
  event_census<> events;
  std::uint64_t lines = 0, warning_count = 0;
  std::vector<diagnostic> warnings;  // The first few.
  result<void> ending;               // The warning that the text was cut off.

  /// `error`, whose line was counted from the end of these findings.
  diagnostic following(const diagnostic& error) const { return lines_later(error, lines); }

  void append(const script_findings& next) {
    for (const diagnostic& warning : next.warnings) {
      if (warnings.size() < most_warnings) warnings.push_back(following(warning));
    }
    if (!next.ending) ending = following(next.ending.error());
    if (!info.kind) {
      info.kind = next.info.kind;
      info.is_pre_aggregated = next.info.is_pre_aggregated;
    }
    info.samples += next.info.samples;
    info.samples_with_frames += next.info.samples_with_frames;
    info.mappings += next.info.mappings;
    info.bad_lines += next.info.bad_lines;
    info.has_build_ids |= next.info.has_build_ids;
    events.append(next.events);
    warning_count += next.warning_count;
    lines += next.lines;
  }

  /// Gives the warnings, once the whole script is read.
  result<trace_info> conclude(const scan_options& options, std::string_view file) const {
    const warning_handler& handler = options.on_warning;
    for (const diagnostic& warning : warnings) warn(handler, warning.in_file(file));
    if (warning_count > warnings.size()) {
      warn(handler,
           fail(errc::malformed, {counted(warning_count - warnings.size(), "more line"), " had such faults"})
               .in_file(file));
    }
    if (!ending) warn(handler, ending.error().in_file(file));
    result<std::string> event = events.conclude(options.event);
    if (!event) return event.error().in_file(file);
    trace_info whole = info;
    whole.event = *std::move(event);
    return whole;
  }
};

}  // namespace profcore::inline v1::trace::detail
