#pragma once

#include <string>

#include "profcore/detail/view/json.hpp"
#include "profcore/detail/view/page.hpp"
#include "profcore/detail/view/stacks.hpp"
#include "profcore/io/file_sink.hpp"

namespace profcore::inline v1::view {

namespace detail {

/// A caller may have made or edited the view.
template <class = void>
result<void> check_indices(const profile& viewed) {
  const std::size_t functions = viewed.functions.size();
  bool fits = true;
  for (const call& each : viewed.calls) fits = fits && each.caller < functions && each.callee < functions;
  for (std::size_t i = 0; i < viewed.frames.size(); ++i) {
    const frame& each = viewed.frames[i];
    fits = fits && each.function < functions && (each.parent == frame::no_parent || each.parent < i);
  }
  if (!fits)
    return fail(errc::invalid_argument, {"a call or a frame of the view has an index that is out of range"});
  return {};
}

PROFCORE_DEFINITION result<void> write_view(const profile& viewed, sink_ref to, const write_options& options) {
  PROFCORE_DETAIL_TRY(check_indices(viewed));
  if (options.baseline != nullptr) PROFCORE_DETAIL_TRY(check_indices(*options.baseline));
  output out(to);
  if (options.format == export_format::pprof) return write_pprof(viewed, out, options.demangle);
  if (options.format == export_format::folded) return write_folded(viewed, out, options.demangle);
  const result<std::vector<function_pair>> pairs =
      options.baseline == nullptr ? std::vector<function_pair>()
                                  : pair_functions(*options.baseline, viewed, options.demangle);
  if (!pairs) return pairs.error();
  options.format == export_format::json ? put_json(viewed, *pairs, options, out)
                                        : page_writer<>(viewed, *pairs, options, out).write();
  return out.flush();
}

}  // namespace detail

PROFCORE_DEFINITION result<void> save(const profile& viewed, const std::string& path,
                                      const write_options& options) {
  return detail::save_with(
      path, [&](file_sink& out) { return view::write(viewed, out, options); }, options.on_warning);
}

}  // namespace profcore::inline v1::view
