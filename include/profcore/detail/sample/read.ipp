#pragma once

#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/read/read_input.hpp"
#include "profcore/detail/sample/whole_reader.hpp"
#include "profcore/sample/read.hpp"

namespace profcore::inline v1::sample {

namespace detail {

PROFCORE_DEFINITION result<profile> read_stream(const stream_ref& in, const read_options& options) {
  whole_reader<> reader(one_thread);
  const result<input_info> info = reader.read(in, options);
  if (!info) return info.error();
  if (info->format == file_format::empty) warn(options.on_warning, empty_profile(in.name()));
  std::vector<conflict> conflicts;
  return std::move(reader).finish(conflicts, options.on_warning, in.name());
}

PROFCORE_DEFINITION result<input_info> scan_stream(const stream_ref& in, record_sink_ref<function> take,
                                                   const read_options& options) {
  const std::string& name = in.name();
  record_list<> list;
  const auto hand_over = [&]() -> result<void> {
    profile one{.functions = std::vector<function>(1)};
    for (function& each : assemble(list)) {
      one.functions[0] = std::move(each);
      sum_repeats<>(one, options.on_warning, name);
      PROFCORE_DETAIL_TRY(take(one.functions[0]));
    }
    return {};
  };
  const auto stop = [](diagnostic error) -> result<void> { return error; };
  const text_observer observer{hand_over, stop};
  result<input_info> info = parse(in, list, options, &observer);
  if (!info) return info;
  take_any_sources(list);
  PROFCORE_DETAIL_TRY(in_file(hand_over(), name));
  return info;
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
