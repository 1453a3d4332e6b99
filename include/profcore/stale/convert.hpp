// Turning one of BOLT's formats into the other, given the profiled binary.
#pragma once

#include <string>

#include "profcore/core/options.hpp"
#include "profcore/stale/describe.hpp"

namespace profcore::inline v1::stale {

namespace detail {

PROFCORE_API result<void> check_conversion(const bolt::profile& fdata, const bolt::profile& yaml,
                                           const warning_handler& on_warning);

}  // namespace detail

/// The YAML form of fdata, which has the hashes that `retarget` needs. `run` runs llvm-bolt once, on the profiled
/// binary. It fails as `run` does, and with `errc::wrong_binary` if most of the profile does not fit that binary;
/// a smaller loss is a warning. YAML comes back as it is.
template <bolt_runner Runner>
result<bolt::profile> to_yaml(const bolt::profile& counted, Runner&& run, const warning_handler& on_warning = {}) {
  if (counted.format == file_format::bolt_yaml) return counted;
  static constexpr const char* whole_binary[] = {"--lite=0"};
  result<bolt::profile> converted = run(counted, whole_binary);
  if (converted) PROFCORE_DETAIL_TRY(detail::check_conversion(counted, *converted, on_warning));
  return converted;
}

/// The fdata form of YAML, given the profiled binary and what `describe` makes of it. A function that does not fit
/// the binary is `errc::wrong_binary`, and blocks in dfs-order are `errc::unsupported`. fdata comes back as it is.
PROFCORE_API result<bolt::profile> to_fdata(const bolt::profile& counted, const bolt::profile& description,
                                            const std::string& binary_path, const warning_handler& on_warning = {});

}  // namespace profcore::inline v1::stale
