#pragma once

#include <string>
#include <string_view>

#include "profcore/detail/io/input.hpp"
#include "profcore/detail/io/line_reader.hpp"
#include "profcore/detail/io/sniff.hpp"
#include "profcore/detail/sample/binary_parser.hpp"
#include "profcore/detail/sample/extensible_parser.hpp"
#include "profcore/detail/sample/gcov_parser.hpp"
#include "profcore/detail/sample/text_parser.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::sample::detail {

/// How a caller follows the reading of text. An error from either call ends it.
struct text_observer {
  function_ref<result<void>()> before_function;
  function_ref<result<void>(diagnostic)> on_bad_line;
};

template <class Stream, class Deferred>
result<void> parse_text(Stream& in, record_list<Deferred>& out, const read_options& options,
                        const text_observer* observer) {
  line_reader<Stream> lines(in, options.limits);
  text_parser<Deferred> parser(out, options);
  for (std::string_view block; !block.empty() || lines.next_block(block);) {
    lines.count_lines(parser.take_usual_lines(block));
    std::string_view line;
    if (!lines.take_line(block, line)) break;
    if (observer != nullptr && parser.begins_function(line)) PROFCORE_DETAIL_TRY(observer->before_function());
    if (result<void> parsed = parser.parse(line, lines.line_number()); !parsed) [[unlikely]] {
      if (observer == nullptr || parsed.error().code() == errc::limit_exceeded) return parsed;
      PROFCORE_DETAIL_TRY(observer->on_bad_line(std::move(parsed).error()));
    }
  }
  return lines.status();
}

template <class Deferred>
result<void> parse_binary(byte_span file, record_list<Deferred>& out, const read_options& options,
                          input_info& info) {
  if (info.format == file_format::sample_gcov) {
    gcov_parser<Deferred> parser(file, out, options);
    PROFCORE_DETAIL_TRY(parser.read());
    info.version = parser.version();
    return {};
  }
  info.version = binary_version;
  if (info.format != file_format::sample_extensible)
    return read_raw(file, info.format == file_format::sample_compact, out, options.limits);
  extensible_parser<Deferred> parser(file, out, options.limits);
  PROFCORE_DETAIL_TRY(parser.read_tables(options.on_warning));
  return parser.read_functions_and_symbols();
}

/// Whether the start of a text ends before its first line of content does, so that it tells nothing.
inline bool is_inconclusive(std::string_view head) {
  if (head.size() < sniff_size || head.find('\0') != npos) return false;
  head = head.substr(0, sniff_size);
  take_content_line(head);
  return head.empty();
}

template <class Deferred>
result<input_info> parse_input(input& in, record_list<Deferred>& out, const read_options& options,
                               const text_observer* observer) {
  const result<byte_span> head = in.peek(sniff_size);
  if (!head) return head.error();
  input_info info{sniff(*head, profile_family::sample)};
  if (info.format == file_format::unknown && is_inconclusive(as_text(*head)))
    info.format = file_format::sample_text;
  if (info.format == file_format::empty) return info;
  if (family_of(info.format) != profile_family::sample) return refuse_format(info.format, profile_family::sample);
  if (info.format == file_format::sample_text) {
    PROFCORE_DETAIL_TRY(parse_text(in, out, options, observer));
  } else {
    const result<byte_span> file = in.whole();
    if (!file) return file.error();
    PROFCORE_DETAIL_TRY(parse_binary(*file, out, options, info));
  }
  info.kind = to_string(out.kind);
  info.records = out.functions;
  return info;
}

/// Replaces the content of `out` by an input of any format, which errors and warnings name.
template <class Stream, class Deferred>
result<input_info> parse(Stream& source, record_list<Deferred>& out, const read_options& options,
                         const text_observer* observer = nullptr) {
  input in(source, options.limits);
  const read_options named{
      options.limits, [&](const diagnostic& warning) { warn(options.on_warning, warning.in_file(in.name())); }};
  out.clear();
  return in_file(parse_input(in, out, named, observer), in.name());
}

PROFCORE_DETAIL_COLD inline diagnostic empty_profile(std::string_view file) {
  return fail(errc::empty,
              {"the file is empty; usually the tool that makes the profile failed, or matched no samples"})
      .in_file(file);
}

}  // namespace profcore::inline v1::sample::detail
