#pragma once

#include <string>
#include <utility>

#include "profcore/bolt/read.hpp"
#include "profcore/detail/bolt/fdata.hpp"
#include "profcore/detail/bolt/yaml.hpp"

namespace profcore::inline v1::bolt {

namespace detail {

PROFCORE_DEFINITION result<profile> read_stream(stream_ref in, const read_options& options) {
  const auto parse = [](input& content, file_format format, const read_options& named) {
    return format == file_format::bolt_yaml ? parse_yaml(content, format, named)
                                            : parse_fdata(content, format, named);
  };
  return read_input(std::move(in), profile_family::bolt, options, parse, guess_format);
}

PROFCORE_DEFINITION result<input_info> scan_stream(stream_ref in, const scan_sinks& sinks,
                                                   const read_options& options) {
  const auto parse = [&](input& content, file_format format, const read_options& named) -> result<input_info> {
    if (format == file_format::empty) return input_info{format};
    if (format == file_format::bolt_yaml && sinks.functions) return scan_yaml(content, named, *sinks.functions);
    if (format == file_format::bolt_fdata && sinks.records) {
      record_namer<const record_sink_ref<record_view>> namer{*sinks.records};
      return scan_fdata(content, named, namer);
    }
    return fail(errc::invalid_argument, {"the sink does not take the records of ", to_string(format)});
  };
  return read_input(std::move(in), profile_family::bolt, options, parse, guess_format);
}

}  // namespace detail

PROFCORE_DEFINITION result<profile> load(const std::string& path, const read_options& options) {
  return detail::load_with(path, [&](file_stream& file) { return detail::read_stream(file, options); });
}

}  // namespace profcore::inline v1::bolt
