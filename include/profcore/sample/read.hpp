// Reading sample profiles.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/io/merge_report.hpp"
#include "profcore/sample/profile.hpp"

namespace profcore::inline v1::sample {

namespace detail {

using namespace profcore::detail;

PROFCORE_API result<profile> read_stream(const stream_ref& in, const read_options& options);
PROFCORE_API result<input_info> scan_stream(const stream_ref& in, record_sink_ref<function> take,
                                            const read_options& options);
PROFCORE_API std::vector<diagnostic> find_stream_errors(const stream_ref& in, const read_options& options,
                                                        std::size_t at_most);

}  // namespace detail

/// Reads any sample format. What is listed twice is summed, as by a `merger`. An empty input gives an empty profile
/// and a warning. A bad line of text is one of the `errc::bad_...` codes, bad binary input is `errc::malformed`,
/// `errc::truncated` or `errc::unsupported`, and input beyond `options.limits` is `errc::limit_exceeded`.
template <stream Stream>
result<profile> read(Stream&& in, const read_options& options = {}) {
  return detail::read_stream(in, options);
}

/// `read` for a file, which is `errc::io` if it cannot be opened. `-` is standard input.
PROFCORE_API result<profile> load(const std::string& path, const read_options& options = {});

/// Hands over each top-level function in the order of the input, without summing one that is listed twice.
/// Text is read a function at a time, so only its distinct names stay in memory. It fails as `read` or `take` does.
template <stream Stream, record_sink<function> Take>
result<input_info> scan(Stream&& in, Take&& take, const read_options& options = {}) {
  return detail::scan_stream(in, [&](const function& each) { return detail::deliver(take, each); }, options);
}

/// Every bad line of a text profile, up to `at_most`, where `read` stops at the first.
/// Any other error ends the list.
template <stream Stream>
std::vector<diagnostic> find_errors(Stream&& in, const read_options& options = {}, std::size_t at_most = SIZE_MAX) {
  return detail::find_stream_errors(in, options, at_most);
}

}  // namespace profcore::inline v1::sample
