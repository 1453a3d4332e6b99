#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/sample/binary_writer.hpp"
#include "profcore/detail/sample/survey.hpp"
#include "profcore/detail/sample/text_writer.hpp"
#include "profcore/io/file_sink.hpp"
#include "profcore/io/sink.hpp"
#include "profcore/sample/normalize.hpp"
#include "profcore/sample/write_options.hpp"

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
  const std::vector<conflict> conflicts = normalize(samples);
  if (!conflicts.empty()) warn(on_warning, conflict_warning(conflicts));
  return samples;
}

}  // namespace detail

/// Writes nothing if the format cannot stand for the profile. A profile that is out of order is written as
/// `normalize` would leave it, at the cost of a copy.
template <sink Sink>
result<void> write(const profile& samples, Sink&& to, const write_options& options = {}) {
  if (!detail::is_normal(samples))
    return sample::write(detail::ordered_copy(samples, options.on_warning), to, options);
  const result<detail::survey> content = detail::survey_for_writing(samples, options);
  if (!content) return content.error();
  detail::output out(to);
  if (options.format == file_format::sample_text) {
    PROFCORE_DETAIL_TRY(detail::write_text(samples, content->kind, options, out));
  } else {
    PROFCORE_DETAIL_TRY(detail::binary_writer<>(out, samples, *content, options).put_file());
  }
  return out.flush();
}

/// Replaces the file whole, or leaves it as it was. `-` is standard output.
template <class = void>
result<void> save(const profile& samples, const std::string& path, const write_options& options = {}) {
  return detail::save_with(path, [&](file_sink& out) { return sample::write(samples, out, options); });
}

/// Drops the coldest functions until `write` would give at most `max_bytes`, and returns how many went.
/// It takes LLVM's large steps, so the result may be well below the limit. It fails rather than drop all.
template <class = void>
result<std::size_t> trim_to_size(profile& samples, std::uint64_t max_bytes, write_options options = {}) {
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
    detail::sort(kept.functions, [](const function& a, const function& b) { return a.total > b.total; });
    kept.functions.resize(estimate < count ? estimate : count - 1);
  }
}

}  // namespace profcore::inline v1::sample
