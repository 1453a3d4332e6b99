#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "profcore/detail/sample/binary/writer.hpp"
#include "profcore/detail/sample/gcov/writer.hpp"
#include "profcore/detail/sample/text/writer.hpp"
#include "profcore/detail/sample/write/format_writer.hpp"
#include "profcore/io/file_sink.hpp"
#include "profcore/sample/write.hpp"

namespace profcore::inline v1::sample {

namespace detail {

PROFCORE_DEFINITION result<void> write_sink(const profile& samples, sink_ref to, const write_options& options,
                                            executor_ref threads) {
  const format_writer put = options.format == file_format::sample_text   ? &put_text<void>
                            : options.format == file_format::sample_gcov ? &put_gcov<void>
                                                                         : &put_binary<void>;
  return write_with(put, samples, to, options, threads);
}

PROFCORE_DEFINITION result<void> save_file(const profile& samples, const std::string& path,
                                           const write_options& options, executor_ref threads) {
  return save_with(
      path, [&](file_sink& out) { return write_sink(samples, out, options, threads); }, options.on_warning);
}

}  // namespace detail

PROFCORE_DEFINITION result<std::size_t> trim_to_size(profile& samples, std::uint64_t max_bytes,
                                                     write_options options) {
  struct measuring_sink {
    std::uint64_t size = 0;
    result<void> write(byte_span block) noexcept {
      size += block.size();
      return {};
    }
  };
  profile kept = detail::ordered_copy(samples, std::exchange(options.on_warning, {}));
  for (const std::size_t all = kept.functions.size();; normalize(kept)) {
    measuring_sink measured;
    PROFCORE_DETAIL_TRY(sample::write(kept, measured, options));
    const std::size_t count = kept.functions.size();
    if (measured.size <= max_bytes) {
      samples = std::move(kept);
      return all - count;
    }
    // Hotter functions are larger, so the size grows roughly as the root of the number kept.
    const double share = static_cast<double>(max_bytes) / static_cast<double>(measured.size);
    const std::size_t estimate = (static_cast<std::size_t>(2 * static_cast<double>(count) * share * share) + 1) / 2;
    if (estimate == 0 || count <= 1) {
      return detail::fail(errc::limit_exceeded,
                          {"Too much profile data: no function is left within ", max_bytes, " bytes"});
    }
    detail::stable_sort_by(kept.functions, [](const function& a, const function& b) { return a.total > b.total; });
    kept.functions.resize(std::min(estimate, count - 1));
  }
}

}  // namespace profcore::inline v1::sample
