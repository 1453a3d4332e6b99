// Writing BOLT profiles.
#pragma once

#include <optional>
#include <string>

#include "profcore/bolt/profile.hpp"
#include "profcore/core/options.hpp"
#include "profcore/detail/io/erased.hpp"

namespace profcore::inline v1::bolt {

/// Which format is written, and for whom.
struct write_options {
  /// By default the profile's own. Asking for the other is `errc::needs_binary`.
  std::optional<file_format> format = {};
  /// The release of llvm-bolt that will read the YAML, from 16. What it would refuse is left out, with a warning.
  unsigned for_llvm = 22;
  warning_handler on_warning = {};
};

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
