#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "profcore/detail/base/text.hpp"

namespace profcore::inline v1::detail {

// Text formats have no magic, so each makes a claim on a file's start, and the strongest wins.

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

/// The start of a text file, and its first three lines with content.
struct text_start {
  explicit text_start(std::string_view start)
      : head(start),
        first(take_content_line(start)),
        second(take_content_line(start)),
        third(take_content_line(start)) {}

  bool has(std::string_view key) const noexcept { return head.find(key) != std::string_view::npos; }

  bool second_is_hash() const noexcept {
    const std::string_view hash = trim_left(second);
    std::uint64_t number = 0;
    return hash.starts_with("0x") || hash.starts_with("0X") ? parse_number<16>(hash.substr(2), number)
                                                            : parse_number(hash, number);
  }

  std::string_view head, first, second, third;
};

/// How sure a format is that a text is its own, from the weakest claim to the strongest. The weak ones exist so
/// that a file with a bad first line gets its family's own diagnosis.
enum class claim : std::uint8_t {
  none,
  broken_header,
  second_record,
  second_function,
  hash_line,
  trace_entry,
  hash_and_count_lines,
  first_record,
  kind_line,
  first_function,
  known_keys,
  own_comments,
};

inline claim claims_instr_text(const text_start& text) {
  if (text.has("\n# Func Hash:")) return claim::own_comments;
  if (trim_left(text.first).front() == ':' && !looks_like_sample_body(text.second)) return claim::kind_line;
  if (!text.second_is_hash()) return claim::none;
  std::uint64_t counters = 0;
  return parse_number(trim_left(text.third), counters) && !looks_like_perf_script(text.first) &&
                 !is_blank(text.second.front())
             ? claim::hash_and_count_lines
             : claim::hash_line;
}

inline claim claims_heap_yaml(const text_start& text) {
  for (const std::string_view line : {text.first, text.second, text.third}) {
    const std::string_view key = line.substr(std::min(line.find_first_not_of("-{\"' "), line.size()));
    if (key.starts_with("HeapProfileRecords") || key.starts_with("DataAccessProfiles")) return claim::known_keys;
    if (!key.empty()) break;
  }
  return claim::none;
}

inline claim claims_sample_text(const text_start& text) {
  if (looks_like_sample_header(text.first) && !text.second_is_hash()) return claim::first_function;
  if (looks_like_sample_body(text.first) || looks_like_sample_body(text.second) ||
      looks_like_sample_header(text.second)) {
    return claim::second_function;
  }
  return looks_like_broken_sample_header(text.first) ? claim::broken_header : claim::none;
}

inline claim claims_fdata(const text_start& text) {
  if ((looks_like_fdata(text.first) || text.first == "symbols") && !text.second_is_hash())
    return claim::first_record;
  return looks_like_fdata(text.second) ? claim::second_record : claim::none;
}

inline claim claims_bolt_yaml(const text_start& text) {
  const std::string_view first = text.first;
  const std::string_view key =
      first.substr(0, first.find_first_of(":\"'", 1)).substr(first.front() == '"' || first.front() == '\'' ? 1 : 0);
  const bool begins_yaml = first.starts_with("---") || first.starts_with("%YAML") ||
                           trim_left(first).front() == '{' || key == "header" || key == "functions";
  const bool has_keys = begins_yaml && (text.has("profile-version") || text.has("nblocks:") || text.has("insns:") ||
                                        text.has("insns\":"));
  return has_keys || (begins_yaml && text.second.starts_with("header:")) ? claim::known_keys : claim::none;
}

/// As `perf script` prints a sample's time by default: ` 13170.038110: `.
inline bool has_time_stamp(std::string_view line) {
  const std::size_t colon = line.find(": "), point = line.substr(0, colon).find_last_not_of("0123456789");
  return colon != line.npos && point != line.npos && point >= 2 && line[point] == '.' && colon - point > 6 &&
         is_digit(line[point - 1]);
}

/// As `perf script` prints an address: after a blank or a tab, it is padded to 16 columns.
inline bool begins_with_padded_address(std::string_view line) {
  return line.size() >= 17 && is_blank(line[0]) && (line.size() == 17 || line[17] == ' ') &&
         !trim_left(line.substr(0, 17)).empty() &&
         trim_left(line.substr(0, 17)).find_first_not_of("0123456789abcdef") == line.npos;
}

inline claim claims_perf_script(const text_start& text) {
  if (has_time_stamp(text.first)) return claim::known_keys;
  const bool has_address = begins_with_padded_address(text.first) || begins_with_padded_address(text.second);
  return has_address || looks_like_perf_script(text.head) ? claim::trace_entry : claim::none;
}

inline claim claims_lcov(const text_start& text) {
  const std::string_view first = trim_left(text.first);
  const bool has_key = first.starts_with("TN:") || first.starts_with("SF:");
  return has_key && !looks_like_sample_header(first) ? claim::known_keys : claim::none;
}

// A stray note may begin like a profile, but not for two lines.

inline bool is_surely_instr_text(const text_start& text) {
  return text.first.starts_with(':') || !text.third.empty();
}

inline bool is_surely_sample_text(const text_start& text) {
  return looks_like_sample_header(text.first) &&
         (looks_like_sample_body(text.second) || looks_like_sample_header(text.second));
}

inline bool is_surely_fdata(const text_start& text) {
  return looks_like_fdata(text.first) &&
         (looks_like_fdata(text.second) || text.first.find(',') == std::string_view::npos);
}

}  // namespace profcore::inline v1::detail
