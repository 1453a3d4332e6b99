// Reading BOLT profiles.
#pragma once

#include <optional>
#include <string>

#include "profcore/bolt/profile.hpp"
#include "profcore/core/options.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::bolt {

namespace detail {

using namespace profcore::detail;

/// A sink takes one kind of record, or both.
struct scan_sinks {
  std::optional<record_sink_ref<function>> functions;
  std::optional<record_sink_ref<record_view>> records;
};

PROFCORE_API result<profile> read_stream(stream_ref in, const read_options& options);
PROFCORE_API result<input_info> scan_stream(stream_ref in, const scan_sinks& sinks, const read_options& options);

}  // namespace detail

/// Reads fdata or YAML. Functions keep the file's order. Equal fdata records are summed, and all are sorted.
/// A bad line is `errc::malformed` or `errc::truncated`, an empty input `errc::empty`, and one beyond
/// `options.limits` `errc::limit_exceeded`. An input that may have been cut gets a warning.
template <stream Stream>
result<profile> read(Stream&& in, const read_options& options = {}) {
  return detail::read_stream(in, options);
}

/// `read` for a file, which is `errc::io` if it cannot be opened. `-` is standard input.
PROFCORE_API result<profile> load(const std::string& path, const read_options& options = {});

/// Hands over each `function` of YAML, or each `record_view` of fdata, as it is read. A sink may take either or
/// both; the other format is `errc::invalid_argument`. Functions with an inline tree wait for the descriptors at
/// the end of the file. It fails as `read` or the sink does.
template <stream Stream, class Sink>
  requires record_sink<Sink, function> || record_sink<Sink, record_view>
result<input_info> scan(Stream&& in, Sink&& sink, const read_options& options = {}) {
  const auto take = [&](const auto& each) { return detail::deliver(sink, each); };
  detail::scan_sinks sinks;
  if constexpr (record_sink<Sink, function>) sinks.functions.emplace(take);
  if constexpr (record_sink<Sink, record_view>) sinks.records.emplace(take);
  return detail::scan_stream(in, sinks, options);
}

}  // namespace profcore::inline v1::bolt
