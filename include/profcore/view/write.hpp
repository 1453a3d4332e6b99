#pragma once

// Writing a view for other tools, or as a page.

#include <cstdint>
#include <string>

#include "profcore/core/options.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/view/profile.hpp"

namespace profcore::inline v1::view {

/// What a view can be written as.
enum class export_format : std::uint8_t {
  pprof,   ///< The compressed protocol buffer of `go tool pprof`.
  folded,  ///< A line of `caller;callee WEIGHT` for each stack, for flamegraph.pl and speedscope.
  json,    ///< The functions, calls and frames as they are in `profile`.
  html,    ///< One page with a flame graph, which needs no other file.
};

/// How to write a view.
struct write_options {
  export_format format = export_format::pprof;
  demangler demangle = default_demangler();
  std::string title = {};             ///< Of the page.
  const profile* baseline = nullptr;  ///< The page, and its JSON, show the change since this profile.
  warning_handler on_warning = {};
};

namespace detail {
PROFCORE_API result<void> write_view(const profile& viewed, profcore::detail::sink_ref out,
                                     const write_options& options);
}  // namespace detail

/// Writes the stacks. Errors: `overflow` for pprof if the total is 2^63 or more; with a baseline, those of `diff`;
/// `invalid_argument` for an index that is out of range; and the sink's own.
template <sink Sink>
result<void> write(const profile& viewed, Sink&& out, const write_options& options = {}) {
  return detail::write_view(viewed, out, options);
}

/// `write` to the file at `path`, which is replaced whole or left as it was.
PROFCORE_API result<void> save(const profile& viewed, const std::string& path, const write_options& options = {});

}  // namespace profcore::inline v1::view
