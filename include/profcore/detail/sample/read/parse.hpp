#pragma once

#include "profcore/detail/sample/binary/extensible_parser.hpp"
#include "profcore/detail/sample/gcov/parser.hpp"
#include "profcore/detail/sample/text/reader.hpp"

namespace profcore::inline v1::sample::detail {

template <class = void>
format_parser parser_of(file_format format) noexcept {
  if (format == file_format::sample_text) return &parse_text<>;
  return format == file_format::sample_gcov ? &parse_gcov<void> : &parse_binary<void>;
}

/// Replaces the content of `out` by an input of any format, which errors and warnings name.
template <class = void>
result<input_info> parse(const stream_ref& source, record_list<>& out, const read_options& options,
                         const text_observer* observer = nullptr) {
  out.begin_input(options.limits);
  const auto parse_found = [&](input& in, file_format format, const read_options& named) {
    return parse_input(parser_of(format), in, format, out, named, observer);
  };
  return read_input(source, profile_family::sample, options, parse_found, guess_format);
}

}  // namespace profcore::inline v1::sample::detail
