#pragma once

#include <string>

#include "profcore/detail/instr/raw_reader.hpp"
#include "profcore/detail/instr/text_reader.hpp"
#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/io/sniff.hpp"
#include "profcore/instr/indexed_reader.hpp"
#include "profcore/instr/profile.hpp"

namespace profcore::inline v1::instr {
namespace detail {

/// Sniffs the format, and refuses all but this family's.
template <class Input>
result<file_format> sniff_instr(Input& in) {
  const result<byte_span> head = in.peek(sniff_size);
  if (!head) return head.error();
  const file_format format = sniff(*head, profile_family::instr);
  if (format == file_format::empty || family_of(format) == profile_family::instr) return format;
  return refuse_format(format, profile_family::instr);
}

template <class Input>
result<void> expect_raw(Input& in) {
  const result<file_format> format = sniff_instr(in);
  if (!format) return format.error();
  if (*format == file_format::instr_raw) return {};
  return fail(errc::unsupported, at_offset(0), {"format: expected instr-raw, found ", to_string(*format)});
}

/// Scans an indexed, text or empty profile.
template <class Input, class Take>
result<metadata> scan_cooked(Input& in, file_format format, Take& take, const limits& bounds, text_extras& extras) {
  if (format == file_format::instr_text) return text_reader<Input>(in, bounds).scan(take, extras);
  if (format == file_format::empty) return metadata{.format = format};
  const result<byte_span> file = in.whole();
  if (!file) return file.error();
  result<basic_indexed_reader<>> reader = basic_indexed_reader<>::open(*file, {}, {bounds});
  if (!reader) return reader.error();
  PROFCORE_DETAIL_TRY(reader->scan(take));
  return reader->metadata();
}

/// Options whose warnings name `file`.
template <class Options>
read_options naming_file(const Options& options, const std::string& file) {
  return {options.limits, [&](const diagnostic& warning) { warn(options.on_warning, warning.in_file(file)); },
          options.executables};
}

template <class Stream, class Take>
result<metadata> scan_any(Stream& from, Take& take, const read_options& options, text_extras& extras) {
  input in(from, options.limits);
  const auto scan_content = [&]() -> result<metadata> {
    const result<file_format> format = sniff_instr(in);
    if (!format) return format.error();
    if (*format == file_format::empty) warn(options.on_warning, empty_input(in.name()));
    if (*format != file_format::instr_raw) return scan_cooked(in, *format, take, options.limits, extras);
    const result<byte_span> file = in.whole();
    if (!file) return file.error();
    return scan_raw_file<any_widths>(*file, take, naming_file(options, in.name()));
  };
  return in_file(scan_content(), in.name());
}

}  // namespace detail

/// Hands each record of a raw, indexed or text profile to `take`, in the order of the file, and builds no
/// profile. An error can come after some records have been handed over.
template <stream Stream, record_sink<record> Take>
result<metadata> scan(Stream&& in, Take&& take, const read_options& options = {}) {
  detail::text_extras extras;
  return detail::scan_any(in, take, options, extras);
}

/// `scan` for raw profiles with these widths, which compiles no other reader. Other input is an error.
template <address_width IntPtrT, counter_policy Counter, stream Stream, record_sink<record> Take>
result<metadata> scan_raw(Stream&& from, Take&& take, const read_options& options = {}) {
  detail::input in(from, options.limits);
  PROFCORE_DETAIL_TRY(detail::in_file(detail::expect_raw(in), in.name()));
  const result<byte_span> file = in.whole();
  if (!file) return file.error().in_file(in.name());
  return detail::in_file(detail::scan_raw_file<detail::fixed_widths<IntPtrT, Counter>>(
                             *file, take, detail::naming_file(options, in.name())),
                         in.name());
}

/// The records as the file has them: in its order, and with repeats kept apart. `read` merges them.
template <stream Stream>
result<record_list> read_as_stored(Stream&& in, const read_options& options = {}) {
  record_list list;
  detail::record_store& store = detail::store_access::of(list);
  const auto keep = [&](const record& each) { store.append_copy(each); };
  detail::text_extras extras;
  result<metadata> facts = detail::scan_any(in, keep, options, extras);
  if (!facts) return facts.error();
  store.facts = std::move(*facts);
  store.target_names = std::move(extras.target_names);
  return list;
}

}  // namespace profcore::inline v1::instr
