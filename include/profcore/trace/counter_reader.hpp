// Reading llvm-profgen's counters.
#pragma once

#include <string>

#include "profcore/core/options.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/trace/counter_writer.hpp"

namespace profcore::inline v1::trace {

namespace detail {
PROFCORE_API result<counters> read_counters(stream_ref in, const code_layout& layout, address_origin origin,
                                            const read_options& options);
}  // namespace detail

/// Reads `counter_format::llvm`. Counts that are listed twice are summed, so files can be concatenated.
/// It fails with `errc::malformed`, `errc::truncated` or `errc::limit_exceeded` and the line, or with
/// `errc::empty`. The format does not say which binary it is of: `check_fit` finds out.
template <stream Stream>
result<counters> read(Stream&& in, const code_layout& layout, address_origin origin = address_origin::code_segment,
                      const read_options& options = {}) {
  return detail::read_counters(in, layout, origin, options);
}

/// The same for a file, or `-`.
PROFCORE_API result<counters> load(const std::string& path, const code_layout& layout,
                                   address_origin origin = address_origin::code_segment,
                                   const read_options& options = {});

}  // namespace profcore::inline v1::trace
