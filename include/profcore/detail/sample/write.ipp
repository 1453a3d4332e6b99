#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/io/write_in_order.hpp"
#include "profcore/detail/sample/binary/writer.hpp"
#include "profcore/detail/sample/gcov/writer.hpp"
#include "profcore/detail/sample/survey.hpp"
#include "profcore/detail/sample/text/writer.hpp"
#include "profcore/io/file_sink.hpp"
#include "profcore/sample/normalize.hpp"
#include "profcore/sample/write.hpp"

namespace profcore::inline v1::sample {

namespace detail {

template <class = void>
result<void> write_text(const profile& samples, const profile_kind& kind, const write_options& options, output& out,
                        executor_ref threads) {
  const std::vector<const function*> order = hottest_first(samples);
  const list_parts parts(order.size(), threads);
  const auto encode = [&](std::size_t index, output& to) {
    const list_part part = parts.part(index);
    text_writer<> text(to, kind, options.split_layout);
    for (std::size_t i = part.begin; i < part.end; ++i) {
      if (i + 8 < order.size()) prefetch(order[i + 8], sizeof(function));
      if (i + 4 < order.size()) prefetch_lists(*order[i + 4]);
      text.put_function(*order[i]);
    }
    return result<void>{};
  };
  bool has_begun = false;
  const auto spill = [&](std::size_t index) -> result<void> {
    if (!has_begun && out.size() < sniff_size && index + 1 < parts.size()) return {};
    if (!std::exchange(has_begun, true)) PROFCORE_DETAIL_TRY(check_text_start(out.bytes(), *order.front()));
    return out.spill();
  };
  return write_in_order(threads, parts.jobs(), parts.size(), out, encode, spill);
}

template <class = void>
profile ordered_copy(profile samples, const warning_handler& on_warning) {
  const std::vector<conflict> conflicts = normalize(samples, on_warning);
  if (!conflicts.empty()) warn(on_warning, conflict_warning(conflicts));
  return samples;
}

PROFCORE_DEFINITION result<void> write_sink(const profile& samples, sink_ref to, const write_options& options,
                                            executor_ref threads) {
  const result<survey> content = survey_for_writing(samples, options, threads);
  if (!content) return content.error();
  if (!content->is_in_order) return write_sink(ordered_copy(samples, options.on_warning), to, options, threads);
  output out(to);
  if (options.format == file_format::sample_text) {
    PROFCORE_DETAIL_TRY(write_text(samples, content->kind, options, out, threads));
  } else if (options.format == file_format::sample_gcov) {
    PROFCORE_DETAIL_TRY(gcov_writer<>(out, samples, gcov_version_of(*content, options), options).put_file());
  } else {
    PROFCORE_DETAIL_TRY(binary_writer<>(out, samples, *content, options, threads).put_file());
  }
  return out.flush();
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
    detail::sort_stably(kept.functions, [&](std::size_t a, std::size_t b) {
      return kept.functions[a].total > kept.functions[b].total;
    });
    kept.functions.resize(std::min(estimate, count - 1));
  }
}

}  // namespace profcore::inline v1::sample
