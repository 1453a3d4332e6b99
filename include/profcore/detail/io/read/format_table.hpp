#pragma once

#include <cstddef>
#include <string_view>

#include "profcore/detail/io/read/text_claims.hpp"
#include "profcore/io/file_format.hpp"

namespace profcore::inline v1 {

namespace detail {

/// A file cut inside its magic is still named for what it was.
constexpr bool begins_or_is_cut(std::string_view head, std::string_view magic) noexcept {
  return head.size() < magic.size() ? head.size() >= 2 && magic.starts_with(head) : head.starts_with(magic);
}

struct format_row {
  file_format format;
  std::string_view name;
  profile_family family = profile_family::none;
  /// For a binary format: whether a file that begins with these bytes has it.
  bool (*has_magic)(std::string_view head) = nullptr;
  /// For a text format: its claim on a text, and whether a reader of another family should believe it.
  claim (*claims)(const text_start&) = nullptr;
  bool (*is_beyond_doubt)(const text_start&) = nullptr;
};

inline bool is_raw_instr(std::string_view head) {
  return begins_or_is_cut(head, "\x81rforpl\xff") || begins_or_is_cut(head, "\x81Rforpl\xff") ||
         begins_or_is_cut(head, "\xfflprofr\x81") || begins_or_is_cut(head, "\xfflprofR\x81");
}
inline bool is_indexed_instr(std::string_view head) { return begins_or_is_cut(head, "\xfflprofi\x81"); }
inline bool is_raw_heap(std::string_view head) { return begins_or_is_cut(head, "\x81rforpm\xff"); }
inline bool is_binary_sample(std::string_view head) {
  return begins_or_is_cut(head, "\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53");
}
inline bool is_extensible_sample(std::string_view head) {
  return begins_or_is_cut(head, "\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53");
}
inline bool is_compact_sample(std::string_view head) {
  return begins_or_is_cut(head, "\x82\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53");
}
/// GCC's sample profiles have the magic of its data, but then a small version or a stamp of 0.
inline bool is_gcov_sample(std::string_view head) {
  return head.starts_with("adcg") && (head.substr(0, 8).find('\0') != std::string_view::npos ||
                                      (head.size() >= 12 && head.substr(8, 4) == std::string_view("\0\0\0\0", 4)));
}
/// Its version has a digit in the middle in either byte order, which sets it apart from text.
inline bool has_gcov_header(std::string_view head, std::string_view magic, std::string_view swapped) {
  return (head.starts_with(magic) || head.starts_with(swapped)) && head.size() >= 8 && is_digit(head[5]) &&
         is_digit(head[6]);
}
inline bool is_gcov_notes(std::string_view head) { return has_gcov_header(head, "oncg", "gcno"); }
inline bool is_gcov_data(std::string_view head) {
  return has_gcov_header(head, "adcg", "gcda") && !is_gcov_sample(head);
}
inline bool is_perf_data(std::string_view head) {
  return head.starts_with("PERFILE2") || head.starts_with("2ELIFREP");
}
inline bool is_elf(std::string_view head) { return head.starts_with("\177ELF"); }

/// Everything that is known of each format. A new one needs an enumerator and a row here, in any place.
inline constexpr format_row format_table[] = {
    {file_format::unknown, "unknown"},
    {file_format::empty, "empty"},
    {file_format::instr_raw, "instr-raw", profile_family::instr, is_raw_instr},
    {file_format::instr_indexed, "instr-indexed", profile_family::instr, is_indexed_instr},
    {file_format::instr_text, "instr-text", profile_family::instr, {}, claims_instr_text, is_surely_instr_text},
    {file_format::heap_raw, "heap-raw", profile_family::instr, is_raw_heap},
    {file_format::heap_yaml, "heap-yaml", profile_family::instr, {}, claims_heap_yaml},
    {file_format::sample_text,
     "sample-text",
     profile_family::sample,
     {},
     claims_sample_text,
     is_surely_sample_text},
    {file_format::sample_binary, "sample-binary", profile_family::sample, is_binary_sample},
    {file_format::sample_extensible, "sample-extensible", profile_family::sample, is_extensible_sample},
    {file_format::sample_compact, "sample-compact", profile_family::sample, is_compact_sample},
    {file_format::sample_gcov, "sample-gcov", profile_family::sample, is_gcov_sample},
    {file_format::bolt_fdata, "bolt-fdata", profile_family::bolt, {}, claims_fdata, is_surely_fdata},
    {file_format::bolt_yaml, "bolt-yaml", profile_family::bolt, {}, claims_bolt_yaml},
    {file_format::perf_script, "perf-script", profile_family::trace, {}, claims_perf_script},
    {file_format::perf_data, "perf-data", profile_family::trace, is_perf_data},
    {file_format::gcov_notes, "gcov-notes", profile_family::none, is_gcov_notes},
    {file_format::gcov_data, "gcov-data", profile_family::none, is_gcov_data},
    {file_format::lcov, "lcov", profile_family::none, {}, claims_lcov},
    {file_format::elf, "elf", profile_family::none, is_elf},
};

constexpr const format_row& row_of(file_format format) noexcept {
  for (const format_row& row : format_table) {
    if (row.format == format) return row;
  }
  return format_table[0];
}

constexpr std::string_view describe(profile_family family) noexcept {
  switch (family) {
    case profile_family::instr:
      return "an instrumentation profile";
    case profile_family::sample:
      return "a sample profile";
    case profile_family::bolt:
      return "a BOLT profile";
    case profile_family::trace:
      return "a perf trace";
    case profile_family::none:
      break;
  }
  return "a file that is not a profile";
}

}  // namespace detail

constexpr profile_family family_of(file_format format) noexcept { return detail::row_of(format).family; }
constexpr std::string_view to_string(file_format format) noexcept { return detail::row_of(format).name; }

}  // namespace profcore::inline v1
