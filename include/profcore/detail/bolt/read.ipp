#pragma once

#include <string>
#include <utility>

#include "profcore/bolt/read.hpp"
#include "profcore/detail/bolt/parse.hpp"

namespace profcore::inline v1::bolt {

namespace detail {

/// Hands fdata records to a user's sink, with their names.
template <class = void>
struct record_namer {
  record_sink_ref<record_view> sink;
  string_pool spellings = {};

  static std::size_t size() noexcept { return 0; }

  result<void> take(const record& each) {
    const std::string from = unescape_symbol(spellings[each.from.symbol]);
    const std::string to = each.type == record_type::sample ? "" : unescape_symbol(spellings[each.to.symbol]);
    return sink(record_view{{each.from.offset, from, each.from.kind},
                            {each.to.offset, to, each.to.kind},
                            each.count,
                            each.mispredicted,
                            each.type});
  }
};

template <class = void>
result<input_info> scan_input(input& in, file_format format, const scan_sinks& sinks, const read_options& options) {
  if (format == file_format::empty) return input_info{format};
  std::uint64_t records = 0;
  result<header> described =
      fail(errc::invalid_argument, {"the sink does not take the records of ", to_string(format)});
  if (format == file_format::bolt_yaml && sinks.functions) {
    const auto take = [&](function& each) { return ++records, (*sinks.functions)(each); };
    described = yaml_parser<>(in, options, take, false).run();
  } else if (format == file_format::bolt_fdata && sinks.records) {
    record_namer<> namer{*sinks.records};
    fdata_parser<record_namer<>> parser(in, options, namer.spellings, namer);
    described = parser.run();
    records = parser.records();
  }
  if (!described) return std::move(described).error();
  return info_of(format, *described, records);
}

PROFCORE_DEFINITION result<profile> read_stream(stream_ref in, const read_options& options) {
  return read_input(std::move(in), profile_family::bolt, options, parse_profile<>, guess_format);
}

PROFCORE_DEFINITION result<input_info> scan_stream(stream_ref in, const scan_sinks& sinks,
                                                   const read_options& options) {
  const auto parse = [&](input& content, file_format format, const read_options& named) {
    return scan_input(content, format, sinks, named);
  };
  return read_input(std::move(in), profile_family::bolt, options, parse, guess_format);
}

}  // namespace detail

PROFCORE_DEFINITION result<profile> load(const std::string& path, const read_options& options) {
  return detail::load_with(path, [&](file_stream& file) { return detail::read_stream(file, options); });
}

}  // namespace profcore::inline v1::bolt
