// Writing sample profiles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "profcore/detail/io/erased.hpp"
#include "profcore/sample/profile.hpp"
#include "profcore/sample/write_options.hpp"

namespace profcore::inline v1::sample {

namespace detail {

using namespace profcore::detail;

PROFCORE_API result<void> write_sink(const profile& samples, sink_ref to, const write_options& options,
                                     executor_ref threads);
PROFCORE_API result<void> save_file(const profile& samples, const std::string& path, const write_options& options,
                                    executor_ref threads);

}  // namespace detail

/// Writes nothing, and is `errc::unsupported`, if the format cannot stand for the profile. It is `errc::data_loss`
/// if the compiler would misread what is left, unless `allow_loss` is set. A line offset above
/// 65535 is `errc::invalid_argument`. A profile that is out of order is written as `normalize` would leave it, at
/// the cost of a copy. The threads share the work, and take turns at the sink.
template <sink Sink, executor Executor = inline_executor>
result<void> write(const profile& samples, Sink&& to, const write_options& options = {}, Executor&& threads = {}) {
  return detail::write_sink(samples, to, options, threads);
}

/// `write` to a file, which is replaced whole or left as it was. `-` is standard output.
template <executor Executor = inline_executor>
result<void> save(const profile& samples, const std::string& path, const write_options& options = {},
                  Executor&& threads = {}) {
  return detail::save_file(samples, path, options, threads);
}

/// Drops the coldest functions until `write` would give at most `max_bytes`, and returns how many went.
/// It takes LLVM's large steps, so the result may be well below the limit. Rather than drop all, it is
/// `errc::limit_exceeded`.
PROFCORE_API result<std::size_t> trim_to_size(profile& samples, std::uint64_t max_bytes,
                                              write_options options = {});

}  // namespace profcore::inline v1::sample
