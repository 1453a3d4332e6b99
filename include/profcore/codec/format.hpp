#pragma once

#include <cstdint>
#include <string_view>

#include "profcore/codec/input.hpp"
#include "profcore/core/text.hpp"
#include "profcore/io/file_format.hpp"
#include "profcore/io/file_stream.hpp"

namespace profcore::inline v1 {
namespace detail {

/// How much of a file's start decides its format.
inline constexpr std::size_t sniff_size = std::size_t{64} << 10;

inline file_format sniff_magic(std::string_view head) {
  const auto begins = [&](std::string_view magic) {
    // A file cut inside its magic is still named for what it was.
    return head.size() < magic.size() ? head.size() >= 2 && magic.starts_with(head) : head.starts_with(magic);
  };
  if (begins("\x81rforpl\xff") || begins("\x81Rforpl\xff") || begins("\xfflprofr\x81") ||
      begins("\xfflprofR\x81")) {
    return file_format::instr_raw;
  }
  if (begins("\xfflprofi\x81")) return file_format::instr_indexed;
  if (begins("\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53")) return file_format::sample_binary;
  if (begins("\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53")) return file_format::sample_extensible;
  if (begins("\x82\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53")) return file_format::sample_compact;
  if (head.starts_with("adcg") && head.substr(0, 12).find('\0') != std::string_view::npos)
    return file_format::sample_gcov;
  if (head.starts_with("PERFILE2") || head.starts_with("2ELIFREP")) return file_format::perf_data;
  if (head.starts_with("\177ELF")) return file_format::elf;
  return file_format::unknown;
}

/// Removes and returns the next line that is neither blank nor a comment.
inline std::string_view take_content_line(std::string_view& text) {
  while (!text.empty()) {
    // A lone CR ends a line here too, so that such a file gets as far as the line reader, which names the cause.
    const std::size_t end = text.find_first_of("\r\n");
    const std::string_view line = trim_right(text.substr(0, end));
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
    if (!line.empty() && trim_left(line).front() != '#') return line;
  }
  return {};
}

inline bool looks_like_sample_header(std::string_view line) {
  for (int field = 0; field < 2; ++field) {
    const std::size_t colon = line.rfind(':');
    if (colon == std::string_view::npos || colon + 1 == line.size()) return false;
    if (line.find_first_not_of("0123456789", colon + 1) != std::string_view::npos) return false;
    line = line.substr(0, colon);
  }
  return true;
}

inline bool looks_like_broken_sample_header(std::string_view line) {
  if (line.starts_with('[') && line.find(" @ ") != std::string_view::npos) return true;
  const std::size_t colon = line.find(':');
  return colon != std::string_view::npos && line.find_first_of(" \t/\"") == std::string_view::npos &&
         (is_digit(line.back()) || line.find_first_of("0123456789", colon) == colon + 1);
}

inline bool looks_like_sample_body(std::string_view line) {
  if (line.empty() || !is_blank(line.front())) return false;
  line = trim_left(line);
  const std::size_t end = line.find_first_not_of("0123456789.");
  return line.starts_with("!CFGChecksum") || line.starts_with("!Attributes") ||
         (end != 0 && end != std::string_view::npos && line[end] == ':');
}

inline bool looks_like_fdata(std::string_view line) {
  if (line == "boltedcollection" || line == "no_lbr" || line.starts_with("no_lbr ")) return true;
  return line.size() > 4 && line[0] >= '0' && line[0] <= '5' && is_blank(line[1]) &&
         line.find_first_of(" \t", 3) != std::string_view::npos && is_digit(line.back());
}

inline bool looks_like_perf_script(std::string_view head) {
  const std::size_t entry = head.find("/0x");
  return head.find("PERF_RECORD_") != std::string_view::npos ||
         (entry != std::string_view::npos && entry > 0 && digit_value(head[entry - 1]) < 16);
}

inline file_format sniff_text(std::string_view head) {
  std::string_view rest = head;
  const std::string_view first = take_content_line(rest);
  if (first.empty()) return head.size() < sniff_size ? file_format::empty : file_format::unknown;
  if (head.substr(0, 256).find('\0') != std::string_view::npos) return file_format::unknown;
  const std::string_view second = take_content_line(rest);
  const auto has = [&](std::string_view key) { return head.find(key) != std::string_view::npos; };
  if (has("\n# Func Hash:")) return file_format::instr_text;
  const std::string_view key =
      first.substr(0, first.find_first_of(":\"'", 1)).substr(first.front() == '"' || first.front() == '\'' ? 1 : 0);
  const bool begins_yaml = first.starts_with("---") || first.starts_with("%YAML") ||
                           trim_left(first).front() == '{' || key == "header" || key == "functions";
  const bool has_keys = has("profile-version") || has("nblocks:") || has("insns:") || has("insns\":");
  if (begins_yaml && (has_keys || second.starts_with("header:"))) return file_format::bolt_yaml;
  std::uint64_t number = 0;
  const std::string_view hash = trim_left(second);
  const bool has_hash = hash.starts_with("0x") || hash.starts_with("0X") ? parse_number<16>(hash.substr(2), number)
                                                                         : parse_number(hash, number);
  if (looks_like_sample_header(first) && !has_hash) return file_format::sample_text;
  if (trim_left(first).front() == ':' && !looks_like_sample_body(second)) return file_format::instr_text;
  if (looks_like_fdata(first) && !has_hash) return file_format::bolt_fdata;
  const bool has_counter_count = has_hash && parse_number(trim_left(take_content_line(rest)), number);
  if (has_counter_count && !looks_like_perf_script(first) && !is_blank(second.front()))
    return file_format::instr_text;
  if (looks_like_perf_script(head)) return file_format::perf_script;
  if (has_hash) return file_format::instr_text;
  // A bad first line should get its family's own diagnosis.
  if (looks_like_sample_body(first) || looks_like_sample_body(second) || looks_like_sample_header(second)) {
    return file_format::sample_text;
  }
  if (looks_like_fdata(second)) return file_format::bolt_fdata;
  return looks_like_broken_sample_header(first) ? file_format::sample_text : file_format::unknown;
}

/// The format of decoded content that begins with `head`.
inline file_format sniff(byte_span head) {
  const std::string_view text = as_text(head).substr(0, sniff_size);
  const file_format binary = sniff_magic(text);
  return binary != file_format::unknown ? binary : sniff_text(text);
}

/// Whether text goes on as its format would. A stray note may begin like a profile, but not for two lines.
inline bool is_beyond_doubt(file_format format, std::string_view head) {
  const std::string_view first = take_content_line(head), second = take_content_line(head);
  if (format == file_format::sample_text)
    return looks_like_sample_header(first) && (looks_like_sample_body(second) || looks_like_sample_header(second));
  if (format == file_format::bolt_fdata)
    return looks_like_fdata(first) && (looks_like_fdata(second) || first.find(',') == std::string_view::npos);
  return format != file_format::instr_text || first.starts_with(':') || !take_content_line(head).empty();
}

/// The format as a reader of the `wanted` family sees it: a doubtful guess at another family is no profile.
inline file_format sniff(byte_span head, profile_family wanted) {
  const file_format format = sniff(head);
  return family_of(format) == wanted || is_beyond_doubt(format, as_text(head).substr(0, sniff_size))
             ? format
             : file_format::unknown;
}

/// The error for an input that a reader of the `wanted` family cannot take.
PROFCORE_DETAIL_COLD inline diagnostic refuse_format(file_format found, profile_family wanted) {
  if (found == file_format::unknown) {
    return fail(errc::not_a_profile, {"this is not a profile: its start matches no format that profcore reads"});
  }
  const bool is_profile = family_of(found) != profile_family::none && family_of(found) != profile_family::trace;
  return fail(is_profile ? errc::wrong_family : errc::not_a_profile,
              {"expected ", describe(wanted), ", found ", describe(family_of(found)), " (", to_string(found), ")"});
}

}  // namespace detail

/// The format of a file that begins with `head`, seen through gzip and UTF-16. 256 KiB are enough.
inline result<file_format> detect_format(byte_span head) {
  memory_stream bytes(head);
  detail::input<memory_stream> in(bytes, limits{});
  // `head` may stop in the middle of the compressed data, so settle for what can be unpacked.
  for (std::size_t wanted = detail::sniff_size;; wanted /= 4) {
    const result<byte_span> content = in.peek(wanted);
    if (content) return detail::sniff(*content);
    if (wanted == 1) return content.error();
  }
}

/// The same for a file or pipe. It consumes nothing.
inline result<file_format> detect_format(file_stream& in) {
  const result<byte_span> head = in.peek(3 * detail::sniff_size);
  if (!head) return head.error();
  return detail::in_file(detect_format(*head), in.name());
}

}  // namespace profcore::inline v1
