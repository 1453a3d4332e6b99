#pragma once

#include <string>
#include <utility>
#include <vector>

#include "profcore/bolt/read.hpp"
#include "profcore/detail/io/files/system.hpp"
#include "profcore/detail/io/read/read_input.hpp"
#include "profcore/detail/view/families.hpp"
#include "profcore/detail/view/recording/read_recording.hpp"
#include "profcore/detail/view/source_files.hpp"
#include "profcore/instr/correlation.hpp"
#include "profcore/instr/scan.hpp"
#include "profcore/io/detect_format.hpp"
#include "profcore/sample/read.hpp"

namespace profcore::inline v1::view {

namespace detail {

template <class = void>
result<profile> finish_view(builder<>&& out, profile_family family, unit measure, place_kind kind,
                            const options& chosen) {
  if (chosen.with_files && !chosen.binary.empty()) PROFCORE_DETAIL_TRY(find_source_files(out, chosen));
  return std::move(out).finish(family, measure, kind, chosen.on_warning);
}

template <class = void>
result<profile> read_instr(const stream_ref& in, const options& chosen, file_format format) {
  std::vector<instr::executable> executables;
  // Only a correlated profile needs the binary, and says so if the binary had nothing for it.
  if (format == file_format::instr_raw && !chosen.binary.empty()) {
    if (result<instr::executable> found = instr::load_executable(chosen.binary, {chosen.limits}))
      executables.push_back(*std::move(found));
  }
  builder<> out(chosen);
  instr_viewer<> viewer(out, format == file_format::instr_indexed ? chosen.heaviest_only : 0);
  const result<instr::metadata> facts = instr::scan(in, viewer, {chosen.limits, chosen.on_warning, executables});
  if (!facts) return facts.error();
  viewer.finish(facts->kind);
  return finish_view(std::move(out), profile_family::instr, unit::counters, place_kind::counter, chosen);
}

template <class = void>
result<profile> read_recording_stream(const stream_ref& from, const options& chosen, executor_ref threads) {
  const bool has_path = from.file() != nullptr && from.file()->size() && os::status(from.name()).is_regular;
  const std::string path = has_path ? from.name() : "";
  // Only perf.data's ends are read through the mapping. The limit stops it from being read into memory instead.
  const result<mapped_file> whole = has_path ? mapped_file::open(path, {.max_file_bytes = 0}) : fail(errc::io, {});
  input in(from, chosen.limits);
  return read_recording(in, {whole && is_perf_data(as_text(whole->bytes())) ? whole->bytes() : byte_span{}}, path,
                        chosen, threads);
}

template <class = void>
result<profile> read_as(const result<file_format>& format, const stream_ref& in, const options& chosen,
                        executor_ref threads) {
  if (!format) return format.error().in_file(in.name());
  const auto viewed = [&](const auto& read) { return read ? of(*read, chosen) : read.error(); };
  switch (family_of(*format)) {
    case profile_family::instr:
      return read_instr(in, chosen, *format);
    case profile_family::sample:
      return viewed(sample::read(in, {chosen.limits, chosen.on_warning}));
    case profile_family::bolt:
      return viewed(bolt::read(in, {chosen.limits, chosen.on_warning}));
    case profile_family::trace:
      return read_recording_stream(in, chosen, threads);
    default:
      if (*format == file_format::empty) return fail(errc::empty, {"the file is empty"}).in_file(in.name());
      return fail(errc::not_a_profile, {"this is not a profile (its format: ", to_string(*format), ")"})
          .in_file(in.name());
  }
}

PROFCORE_DEFINITION result<profile> read_stream(const stream_ref& in, const options& chosen, executor_ref threads) {
  if (in.file() != nullptr) return read_as(detect_format(*in.file()), in, chosen, threads);
  if (in.is_whole()) {
    const result<byte_span> all = in.next();
    if (!all) return all.error().in_file(in.name());
    memory_stream whole(*all, in.name());
    return read_as(detect_format(*all), whole, chosen, threads);
  }
  const auto pull = [&] { return in.next(); };
  lookahead ahead;
  const result<file_format> format = detect_format(ahead.peek(3 * sniff_size, pull));
  PROFCORE_DETAIL_TRY(in_file(ahead.status(), in.name()));
  const auto next = [&] { return ahead.next(pull); };
  erased_stream replayed{next, in.name()};
  return read_as(format, replayed, chosen, threads);
}

PROFCORE_DEFINITION result<profile> load_path(const std::string& path, const options& chosen,
                                              executor_ref threads) {
  if (path == "-" || !os::status(path).is_directory)
    return load_with(path, [&](file_stream& in) { return read_stream(in, chosen, threads); });
  result<trace::detail::trace_files<>> files = trace::detail::trace_files<>::open(path);
  if (!files) return std::move(files).error();
  return files->read<profile>(chosen.limits, {}, [&](input& in, trace::detail::data_extras extras) {
    return read_recording(in, extras, path, chosen, threads);
  });
}

}  // namespace detail

PROFCORE_DEFINITION result<profile> load(const std::string& path, const options& chosen) {
  return detail::load_path(path, chosen, detail::one_thread);
}

PROFCORE_DEFINITION result<profile> of(const instr::record_list& records, const options& chosen) {
  detail::builder<> out(chosen);
  detail::instr_viewer<> viewer(out);
  for (const instr::record& each : records.records()) viewer(each);
  viewer.finish(records.kind());
  return detail::finish_view(std::move(out), profile_family::instr, unit::counters, place_kind::counter, chosen);
}

PROFCORE_DEFINITION result<profile> of(const sample::profile& samples, const options& chosen) {
  detail::builder<> out(chosen);
  detail::add_samples(out, samples);
  return detail::finish_view(std::move(out), profile_family::sample, unit::samples,
                             samples.kind.probe_based ? place_kind::probe : place_kind::line, chosen);
}

PROFCORE_DEFINITION result<profile> of(const bolt::profile& counted, const options& chosen) {
  detail::builder<> out(chosen);
  detail::add_bolt_functions(out, counted);
  detail::add_bolt_records(out, counted);
  for (function& each : out.functions()) detail::split_bolt_name(each);
  return detail::finish_view(
      std::move(out), profile_family::bolt, counted.header.has_samples ? unit::samples : unit::branches,
      counted.format == file_format::bolt_yaml ? place_kind::block : place_kind::offset, chosen);
}

}  // namespace profcore::inline v1::view
