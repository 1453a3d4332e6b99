#pragma once

#include <string>
#include <utility>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/io/read/sniff.hpp"

namespace profcore::inline v1::detail {

/// What every reader does around its parser: decodes the stream, finds its format, refuses another family's, and
/// names the file in the error and in each warning. `parse(input&, file_format, const read_options&)` returns a
/// `result`, and is also called for `file_format::empty`. `guess(head, found)` may claim a damaged start.
template <class Parse>
auto read_input(stream_ref from, profile_family family, const read_options& options, Parse parse,
                file_format (*guess)(std::string_view head, file_format found) = nullptr)
    -> std::invoke_result_t<Parse&, input&, file_format, const read_options&> {
  input in(std::move(from), options.limits);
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

/// Opens `path`, and returns what `read(file_stream&)` makes of it.
template <class Read>
std::invoke_result_t<Read&, file_stream&> load_with(const std::string& path, Read read) {
  result<file_stream> file = file_stream::open(path);
  if (!file) return std::move(file).error();
  return read(*file);
}

}  // namespace profcore::inline v1::detail
