#pragma once

#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/sample/read/parallel_reader.hpp"
#include "profcore/detail/sample/read/scan.hpp"
#include "profcore/sample/read.hpp"

namespace profcore::inline v1::sample {

namespace detail {

PROFCORE_DEFINITION result<profile> read_stream(const stream_ref& in, const read_options& options) {
  parallel_reader<> reader(one_thread);
  const result<input_info> info = reader.read_any(in, options);
  return std::move(reader).finish(info, options.on_warning, in.name());
}

PROFCORE_DEFINITION result<input_info> scan_stream(const stream_ref& in, record_sink_ref<function> take,
                                                   const read_options& options) {
  const auto scan_found = [&](input& content, file_format format, const read_options& named) {
    return scan_input(parser_of(format), content, format, named,
                      [&](function& each, std::size_t) { return take(each); });
  };
  return read_input(in, profile_family::sample, options, scan_found, guess_format);
}

PROFCORE_DEFINITION std::vector<diagnostic> find_stream_errors(const stream_ref& in, const read_options& options,
                                                               std::size_t at_most) {
  record_list<> list;
  std::vector<diagnostic> errors;
  const auto forget = [&]() -> result<void> {
    list.forget_records();
    return {};
  };
  const auto keep = [&](diagnostic error) -> result<void> {
    if (errors.size() + 1 >= at_most) return error;
    errors.push_back(error.in_file(in.name()));
    return {};
  };
  const text_observer observer{forget, keep};
  result<input_info> info = parse(in, list, options, &observer);
  if (!info && at_most > 0) errors.push_back(std::move(info).error());
  return errors;
}

}  // namespace detail

PROFCORE_DEFINITION result<profile> load(const std::string& path, const read_options& options) {
  return detail::load_with(path, [&](file_stream& file) { return detail::read_stream(file, options); });
}

}  // namespace profcore::inline v1::sample
