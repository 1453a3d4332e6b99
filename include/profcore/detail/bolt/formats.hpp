// What the two formats share.
#pragma once

#include <string>

#include "profcore/detail/bolt/model.hpp"
#include "profcore/detail/io/read/read_input.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::bolt::detail {

/// A file that is cut or damaged near its start should still get its format's own diagnosis.
inline file_format guess_format(std::string_view head, file_format found) {
  if (family_of(found) == profile_family::none && head.starts_with("---")) return file_format::bolt_yaml;
  const bool begins_record = head.size() > 1 && head[0] >= '0' && head[0] <= '5' && head[1] == ' ';
  return head.starts_with("no_lbr ") || (found == file_format::unknown && begins_record) ? file_format::bolt_fdata
                                                                                         : found;
}

inline std::string kind_of(const header& described) {
  return concat({content_of(described), described.is_bolted ? ", bolted" : ""});
}

inline input_info info_of(file_format format, const header& described, std::uint64_t records) {
  return {format, format == file_format::bolt_yaml ? 1U : 0U, kind_of(described), records};
}

PROFCORE_DETAIL_COLD inline diagnostic overflow_warning(file_format format) {
  return fail(errc::overflow, {"a count stopped at ", format == file_format::bolt_fdata ? "2^63-1" : "2^64-1",
                               ", the largest that llvm-bolt reads"});
}

PROFCORE_DETAIL_COLD inline diagnostic no_profile() { return fail(errc::empty, {"the file is empty"}); }

/// Whether the profile can be written in `format`.
inline result<void> check_format(const profile& written, file_format format) {
  if (family_of(format) != profile_family::bolt) {
    return fail(errc::invalid_argument, {to_string(format), " is not a format of BOLT"});
  }
  if (format != written.format) {
    return fail(errc::needs_binary, {"converting between fdata and YAML needs the profiled binary; stale::to_yaml "
                                     "and stale::to_fdata take it"});
  }
  return {};
}

}  // namespace profcore::inline v1::bolt::detail
