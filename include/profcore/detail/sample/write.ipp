#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/sample/binary_writer.hpp"
#include "profcore/detail/sample/gcov_writer.hpp"
#include "profcore/detail/sample/survey.hpp"
#include "profcore/detail/sample/text_writer.hpp"
#include "profcore/io/file_sink.hpp"
#include "profcore/sample/normalize.hpp"
#include "profcore/sample/write.hpp"

namespace profcore::inline v1::sample {

namespace detail {

template <class = void>
result<void> write_text(const profile& samples, const profile_kind& kind, const write_options& options,
                        output& out) {
  text_writer<> text(out, kind, options.split_layout);
  const std::vector<const function*> order = hottest_first(samples);
  std::size_t next = 0;
  while (next < order.size() && out.size() < sniff_size) text.put_function(*order[next++]);
  if (next != 0) PROFCORE_DETAIL_TRY(check_text_start(out.bytes(), *order.front()));
  while (next < order.size()) {
    PROFCORE_DETAIL_TRY(out.spill());
    text.put_function(*order[next++]);
  }
  return {};
}

template <class = void>
profile ordered_copy(profile samples, const warning_handler& on_warning) {
  const std::vector<conflict> conflicts = normalize(samples, on_warning);
  if (!conflicts.empty()) warn(on_warning, conflict_warning(conflicts));
  return samples;
}

PROFCORE_DEFINITION result<void> write_sink(const profile& samples, sink_ref to, const write_options& options) {
  if (!is_normal(samples)) return write_sink(ordered_copy(samples, options.on_warning), to, options);
  const result<survey> content = survey_for_writing(samples, options);
  if (!content) return content.error();
  output out(to);
  if (options.format == file_format::sample_text) {
    PROFCORE_DETAIL_TRY(write_text(samples, content->kind, options, out));
  } else if (options.format == file_format::sample_gcov) {
    gcov_writer<>(out, samples, options).put_file();
  } else {
    PROFCORE_DETAIL_TRY(binary_writer<>(out, samples, *content, options).put_file());
  }
  return out.flush();
}

}  // namespace detail

PROFCORE_DEFINITION result<void> save(const profile& samples, const std::string& path,
                                      const write_options& options) {
  return detail::save_with(
      path, [&](file_sink& out) { return sample::write(samples, out, options); }, options.on_warning);
}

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
    std::stable_sort(kept.functions.begin(), kept.functions.end(),
                     [](const function& a, const function& b) { return a.total > b.total; });
    kept.functions.resize(std::min(estimate, count - 1));
  }
}

}  // namespace profcore::inline v1::sample
