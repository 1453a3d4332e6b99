// Which class each virtual call finds, from a recording of memory accesses.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/symbol/elf_symbolizer.hpp"
#include "profcore/trace/counters.hpp"

namespace profcore::inline v1::trace {

namespace detail {
PROFCORE_API result<std::vector<vtable_load>> count_vtable_loads(profcore::detail::stream_ref in,
                                                                 elf_symbolizer& code,
                                                                 std::optional<std::int32_t> pid,
                                                                 const read_options& options);
}  // namespace detail

/// Reads what `perf report -D` prints of a recording of loads with their addresses (`perf record -d`), and counts
/// those by which `code`, in any process or in `pid`, read one of its vtables. Put them into
/// `counters::vtable_loads`. It fails with `errc::malformed` and the line for a damaged sample, and with
/// `errc::empty` if there is no such load.
template <stream Stream>
result<std::vector<vtable_load>> read_vtable_loads(Stream&& in, elf_symbolizer& code,
                                                   std::optional<std::int32_t> pid = {},
                                                   const read_options& options = {}) {
  return detail::count_vtable_loads(in, code, pid, options);
}

}  // namespace profcore::inline v1::trace
