#pragma once

// Visiting the records of a file without building a profile.

#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr {
namespace detail {
PROFCORE_API result<metadata> scan_records(stream_ref in, record_sink_ref<record> take,
                                           const read_options& options);
}  // namespace detail

/// Hands each record of a raw, indexed or text profile to `take`, in the order of the file. A record is valid only
/// during that call. The errors are those of `read_as_stored` and of `take`, and can come after some records have
/// been handed over.
template <stream Stream, record_sink<record> Take>
result<metadata> scan(Stream&& in, Take&& take, const read_options& options = {}) {
  return detail::scan_records(in, [&](const record& each) { return detail::deliver(take, each); }, options);
}

}  // namespace profcore::inline v1::instr
