#pragma once

#include <string>
#include <string_view>

#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/io/read/line_reader.hpp"
#include "profcore/detail/io/read/read_input.hpp"
#include "profcore/detail/io/read/sniff.hpp"
#include "profcore/detail/sample/binary/extensible_parser.hpp"
#include "profcore/detail/sample/binary/parser.hpp"
#include "profcore/detail/sample/gcov/parser.hpp"
#include "profcore/detail/sample/text/parser.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::sample::detail {

/// How a caller follows the reading of text. An error from either call ends it.
struct text_observer {
  function_ref<result<void>()> before_function;
  function_ref<result<void>(diagnostic)> on_bad_line;
};

/// Parses whole lines, and adds their number to `lines`.
template <class = void>
result<void> parse_lines(text_parser<>& parser, std::string_view block, std::uint64_t& lines, const limits& bounds,
                         const text_observer* observer = nullptr) {
  for (lines += parser.take_usual_lines(block); !block.empty(); lines += parser.take_usual_lines(block)) {
    std::string_view line = take_until(block, '\n');
    ++lines;
    if (line.size() > bounds.max_line_bytes) return line_too_long(lines, bounds.max_line_bytes);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (observer != nullptr && parser.begins_function(line)) PROFCORE_DETAIL_TRY(observer->before_function());
    if (result<void> parsed = parser.parse(line, lines); !parsed) [[unlikely]] {
      if (observer == nullptr || parsed.error().code() == errc::limit_exceeded) return parsed;
      PROFCORE_DETAIL_TRY(observer->on_bad_line(std::move(parsed).error()));
    }
  }
  return {};
}

template <class = void>
result<void> parse_text(input& in, record_list<>& out, const read_options& options, const text_observer* observer) {
  line_reader<input> lines(in, options.limits);
  text_parser<> parser(out, options);
  std::uint64_t number = 0;
  for (std::string_view block; lines.next_block(block); lines.count_lines(number - lines.line_number()))
    PROFCORE_DETAIL_TRY(parse_lines(parser, block, number, options.limits, observer));
  return out.is_full() ? out.full_error(at_line(number)) : lines.status();
}

template <class = void>
result<void> parse_binary(byte_span file, record_list<>& out, const read_options& options, input_info& info) {
  if (info.format == file_format::sample_gcov) {
    gcov_parser<> parser(file, out, options);
    PROFCORE_DETAIL_TRY(parser.read());
    info.version = parser.version();
    return {};
  }
  cursor header(file);
  header.uleb("the magic number");
  info.version = static_cast<std::uint32_t>(header.uleb("the version"));
  if (info.format != file_format::sample_extensible)
    return read_raw(file, info.format == file_format::sample_compact, out, options.limits);
  extensible_parser<> parser(file, out, options.limits);
  PROFCORE_DETAIL_TRY(parser.read_tables(options.on_warning));
  return parser.read_functions_and_symbols();
}

/// A start that ends before its first line of content does tells nothing, and may be text with a very long name.
inline file_format guess_format(std::string_view head, file_format found) {
  if (found != file_format::unknown || head.size() < sniff_size || head.find('\0') != npos) return found;
  head = head.substr(0, sniff_size);
  take_content_line(head);
  return head.empty() ? file_format::sample_text : found;
}

template <class = void>
result<input_info> parse_input(input& in, file_format format, record_list<>& out, const read_options& options,
                               const text_observer* observer) {
  input_info info{format};
  if (format == file_format::empty) return info;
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
template <class = void>
result<input_info> parse(const stream_ref& source, record_list<>& out, const read_options& options,
                         const text_observer* observer = nullptr) {
  out.begin_input(options.limits);
  const auto parse_found = [&](input& in, file_format format, const read_options& named) {
    return parse_input(in, format, out, named, observer);
  };
  return read_input(source, profile_family::sample, options, parse_found, guess_format);
}

PROFCORE_DETAIL_COLD inline diagnostic empty_profile(std::string_view file) {
  return fail(errc::empty,
              {"the file is empty; usually the tool that makes the profile failed, or matched no samples"})
      .in_file(file);
}

}  // namespace profcore::inline v1::sample::detail
