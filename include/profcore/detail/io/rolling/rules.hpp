#pragma once

// What a rolling merge may delete, and what it may replace, judged by content.

#include <string>

#include "profcore/detail/io/files/system.hpp"
#include "profcore/detail/io/read/sniff.hpp"

namespace profcore::inline v1::detail {

/// A list of numbers parses as instrumentation text, and `started 10:30:15` as a sample profile. What a tool wrote
/// has more to show. The description of a binary is written as a BOLT profile, but holds no run.
inline bool only_happens_to_parse(file_format format, std::string_view head) {
  const text_start start(head);
  if (format == file_format::instr_text)
    return !start.first.starts_with(':') && head.find("# Func Hash:") == head.npos;
  if (format == file_format::bolt_yaml)
    return head.substr(0, head.find("\nfunctions:")).find("binary description") != head.npos;
  if (format == file_format::bolt_fdata) return !is_surely_fdata(start);
  if (format != file_format::sample_text) return false;
  while (!head.empty()) {
    if (looks_like_sample_body(take_until(head, '\n'))) return false;
  }
  const std::string_view name = start.first.substr(0, start.first.find(':'));
  return !looks_like_sample_header(start.first) || name.empty() || is_digit(name.front()) ||
         name.find_first_of(" \t") != name.npos;
}

/// The format behind any compression, or `unknown` if that is only a guess.
template <class = void>
result<file_format> certain_format(const std::string& path) {
  result<file_stream> file = file_stream::open(path);
  if (!file) return std::move(file).error();
  input in(*file, limits{});
  const result<byte_span> head = in.peek(sniff_size);
  if (!head) return head.error().code() == errc::io ? result<file_format>(head.error()) : file_format::unknown;
  const file_format format = sniff(*head);
  return only_happens_to_parse(format, as_text(*head)) ? file_format::unknown : format;
}

/// Whether the file is a program's fresh output. It is an error if it can't be read, or if only its name says so.
template <class = void>
result<bool> is_fresh(const std::string& path, profile_family named) {
  const result<std::string> start = first_bytes(path);
  if (!start) return start.error();
  const bool takes_raw = named == profile_family::none || named == profile_family::instr;
  const bool is_compressed = compression_of(*start).has_value();
  const result<file_format> format =
      takes_raw && (named == profile_family::none || !is_compressed) ? sniff_magic(*start) : certain_format(path);
  if (!format) return format.error();
  if (!takes_raw) return family_of(*format) == named;
  if (*format == file_format::unknown && !is_compressed && path.ends_with(".profraw"))
    return refuse_format(*format, profile_family::instr).in_file(path);
  return *format == file_format::instr_raw || *format == file_format::heap_raw;
}

/// The format that the total must keep, or `empty` if there is nothing to keep.
template <class = void>
result<file_format> format_of_total(const std::string& path) {
  if (os::status(path).size == 0) return file_format::empty;
  const result<std::string> start = first_bytes(path);
  const result<file_format> format = start ? certain_format(path) : start.error();
  if (!format) return format.error();
  const profile_family family = family_of(*format);
  if (family == profile_family::none || family == profile_family::trace) {
    return fail(errc::not_a_profile,
                {"this is not a profile as tools write them, so it is not replaced by a total"})
        .in_file(path);
  }
  const bool is_only_read = *format == file_format::instr_raw || *format == file_format::heap_raw ||
                            *format == file_format::heap_yaml || *format == file_format::sample_compact;
  if (!is_only_read && !compression_of(*start)) return *format;
  return fail(errc::unsupported,
              {"a total keeps its format, and ", is_only_read ? to_string(*format) : "a compressed file",
               " is not written; merge it into a new file, and use that as the total"})
      .in_file(path);
}

/// Fails if the merge step has written `sum` in another format than the total's.
template <class = void>
result<void> check_format_is_kept(file_format of_total, const std::string& sum) {
  if (of_total == file_format::empty) return {};
  const result<file_format> written = certain_format(sum);
  if (!written) return written.error();
  if (*written == of_total) return {};
  return fail(errc::invalid_argument, {"the total is ", to_string(of_total),
                                       " and keeps that format, but the sum is written as ", to_string(*written)});
}

}  // namespace profcore::inline v1::detail
