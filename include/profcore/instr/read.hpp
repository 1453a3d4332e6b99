#pragma once

// Reading one profile into memory.

#include <string>

#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/profile.hpp"

namespace profcore::inline v1::instr {
namespace detail {
PROFCORE_API result<profile> read_profile(stream_ref in, const read_options& options);
PROFCORE_API result<record_list> read_list(stream_ref in, const read_options& options);
}  // namespace detail

/// Reads a raw, indexed or text profile, detected by content. Records that it repeats are summed. A heap
/// section is carried along for `write` and `heap_of`; a file that is only a heap profile is for `read_heap`.
///
/// Errors: `not_a_profile` or `wrong_family` for other content; `truncated`, `malformed` or `unsupported`, with the
/// place; `malformed` for a raw count above 2^56, which no run can reach; `needs_binary` or `wrong_binary` for a
/// correlated profile; `limit_exceeded`; and the stream's own. An empty input is an empty profile and a warning.
template <stream Stream>
result<profile> read(Stream&& in, const read_options& options = {}) {
  return detail::read_profile(in, options);
}

/// `read` for the file at `path`, or `errc::io` if it cannot be opened.
PROFCORE_API result<profile> load(const std::string& path, const read_options& options = {});

/// The records as the file has them: in its order, and with repeats kept apart. The errors are those of `read`,
/// but an impossible counter is only a warning, so that it can be looked at.
template <stream Stream>
result<record_list> read_as_stored(Stream&& in, const read_options& options = {}) {
  return detail::read_list(in, options);
}

}  // namespace profcore::inline v1::instr
