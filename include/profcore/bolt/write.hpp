// Writing BOLT profiles.
#pragma once

#include <string>

#include "profcore/bolt/profile.hpp"
#include "profcore/bolt/write_options.hpp"
#include "profcore/detail/io/erased.hpp"

namespace profcore::inline v1::bolt {

namespace detail {

using namespace profcore::detail;

PROFCORE_API result<void> write_sink(const profile& written, sink_ref out, const write_options& options);

}  // namespace detail

/// Writes fdata in the order that llvm-bolt needs, or YAML in its layout. fdata cannot hold a name that is empty or
/// has a line break or a NUL, which is `errc::invalid_argument`. A release that hashes differently is
/// `errc::unsupported`.
template <sink Sink>
result<void> write(const profile& written, Sink&& out, const write_options& options = {}) {
  return detail::write_sink(written, out, options);
}

/// `write` to a file, which is replaced whole or left as it was. `-` is standard output.
PROFCORE_API result<void> save(const profile& written, const std::string& path, const write_options& options = {});

}  // namespace profcore::inline v1::bolt
