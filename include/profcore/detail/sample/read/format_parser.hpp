#pragma once

// What the parsers of all formats have in common.

#include <string_view>

#include "profcore/detail/io/read/read_input.hpp"
#include "profcore/detail/sample/merge/records.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::sample::detail {

/// How a caller follows the reading of text. An error from either call ends it.
struct text_observer {
  function_ref<result<void>()> before_function;
  function_ref<result<void>(diagnostic)> on_bad_line;
};

inline constexpr auto stop_at_bad_line = [](diagnostic error) -> result<void> { return error; };

/// Reads an input of the format that `info` has, and sets its version. Only text is observed.
using format_parser = result<void> (*)(input& in, record_list<>& out, const read_options& options, input_info& info,
                                       const text_observer* observer);

/// If the first line of content is longer than the head, the file may be text that starts with a very long name.
inline file_format guess_format(std::string_view head, file_format found) {
  if (found != file_format::unknown || head.size() < sniff_size || head.find('\0') != head.npos) return found;
  head = head.substr(0, sniff_size);
  take_content_line(head);
  return head.empty() ? file_format::sample_text : found;
}

template <class = void>
result<input_info> parse_input(format_parser parse, input& in, file_format format, record_list<>& out,
                               const read_options& options, const text_observer* observer) {
  input_info info{format};
  if (format == file_format::empty) return info;
  PROFCORE_DETAIL_TRY(parse(in, out, options, info, observer));
  info.kind = to_string(out.kind);
  info.records = out.functions;
  return info;
}

PROFCORE_DETAIL_COLD inline diagnostic empty_profile(std::string_view file) {
  return fail(errc::empty,
              {"the file is empty; usually the tool that makes the profile failed, or matched no samples"})
      .in_file(file);
}

}  // namespace profcore::inline v1::sample::detail
