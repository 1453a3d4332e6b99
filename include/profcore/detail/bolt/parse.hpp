// What reading, scanning and merging BOLT profiles share.
#pragma once

#include <string>
#include <utility>

#include "profcore/bolt/listing.hpp"
#include "profcore/detail/bolt/record_table.hpp"
#include "profcore/detail/bolt/yaml_reader.hpp"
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

template <class = void>
result<profile> parse_profile(input& in, file_format format, const read_options& options) {
  if (format == file_format::empty) return fail(errc::empty, {"the file is empty"});
  profile out;
  out.format = format;
  const auto keep = [&](function& each) {
    out.functions.push_back(std::move(each));
    return result<void>{};
  };
  record_table<> sums;
  sums.begin_input(1);
  result<header> described = format == file_format::bolt_yaml
                                 ? yaml_parser<>(in, options, keep, true).run()
                                 : fdata_parser<record_table<>>(in, options, sums.spellings(), sums).run();
  if (!described) return std::move(described).error();
  out.header = std::move(*described);
  sums.finish(out);
  if (sums.overflowed()) warn(options.on_warning, overflow_warning(format));
  return out;
}

}  // namespace profcore::inline v1::bolt::detail
