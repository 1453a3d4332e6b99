#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/io/read/other_format.hpp"
#include "profcore/detail/io/read/sniff.hpp"

namespace profcore::inline v1::detail {

/// May claim a damaged start for a format.
using format_guess = file_format (*)(std::string_view head, file_format found);

template <class Parse>
using parse_result = std::invoke_result_t<Parse&, input&, file_format, const read_options&>;

/// What every reader does around its parser: finds the format, refuses another family's, and names the file in the
/// error and in each warning. `parse(input&, file_format, const read_options&)` returns a `result`, and is also
/// called for `file_format::empty`.
template <class Parse>
parse_result<Parse> identify_and_parse(input& in, profile_family family, const read_options& options, Parse parse,
                                       format_guess guess) {
  const result<byte_span> head = in.peek(sniff_size);
  if (!head) return head.error().in_file(in.name());
  file_format format = sniff(*head, family);
  if (guess != nullptr) format = guess(as_text(*head), format);
  if (format != file_format::empty && family_of(format) != family) {
    return refuse_format(format, family).in_file(in.name());
  }
  const read_options named{
      options.limits, [&](const diagnostic& warning) { warn(options.on_warning, warning.in_file(in.name())); }};
  return in_file(parse(in, format, named), in.name());
}

/// The same for a stream, which it decodes.
template <class Parse>
parse_result<Parse> read_input(stream_ref from, profile_family family, const read_options& options, Parse parse,
                               format_guess guess = nullptr) {
  input in(std::move(from), options.limits);
  return identify_and_parse(in, family, options, parse, guess);
}

/// `read_input` for the reader of a narrow header, which takes only `formats` and decodes nothing.
template <class Parse>
parse_result<Parse> read_only(std::span<const file_format> formats, stream_ref from, const read_options& options,
                              Parse parse, format_guess guess) {
  input in = input::undecoded(std::move(from), options.limits);
  if (const result<byte_span> head = in.peek(6); head && needs_decoding(as_text(*head)))
    return refuse_undecoded(to_string(formats[0]), as_text(*head)).in_file(in.name());
  const auto parse_wanted = [&](input&, file_format format, const read_options& named) -> parse_result<Parse> {
    if (format != file_format::empty && std::count(formats.begin(), formats.end(), format) == 0)
      return refuse_other_format(to_string(formats[0]), to_string(format)).in_file(in.name());
    return parse(in, format, named);
  };
  return identify_and_parse(in, family_of(formats[0]), options, parse_wanted, guess);
}

/// Opens `path`, and returns what `read(file_stream&)` makes of it.
template <class Read>
std::invoke_result_t<Read&, file_stream&> load_with(const std::string& path, Read read) {
  result<file_stream> file = file_stream::open(path);
  if (!file) return std::move(file).error();
  return read(*file);
}

}  // namespace profcore::inline v1::detail
