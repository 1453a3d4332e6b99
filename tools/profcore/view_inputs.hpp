#pragma once

#include <string>

#include "arguments.hpp"
#include "profcore/view.hpp"

namespace cli {

inline constexpr flag recording_flags[] = {
    {flag::text, "perf-event|event", "NAME", "of a recording: the event to view (default: its first)"},
    {flag::text, "pid", "N,...", "of a recording: these processes only"},
    {flag::text, "comm", "NAME,...", "of a recording: threads of these names only"},
    {flag::toggle, "inline", "", "of a recording: show inlined functions (default in html, export)"},
    {flag::input, "kallsyms", "FILE", "a copy of /proc/kallsyms from the machine that was recorded"},
    {flag::text, "debug-file-directory", "DIR", "look for binaries by build id in DIR/.build-id; can be repeated"},
    {flag::text, "buildid-dir", "DIR", "perf's cache of binaries (default: ~/.debug)", true},
    {flag::number, "num-threads|j", "N", "threads for a perf recording (default: one a processor)", true},
};

/// What a verb wants of a view.
struct view_request {
  bool shows_inlined = false;  ///< The default of `--inline`.
  bool is_old = false;         ///< `--old-binary` is for it.
  bool is_compared = false;    ///< A `--binary` may be for the other view alone.
  std::size_t heaviest_only = 0;
};

profcore::view::profile load_view(const arguments& args, const std::string& path, const view_request& request);

}  // namespace cli
