#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "profcore/detail/base/text.hpp"
#include "profcore/detail/trace/read/record_sinks.hpp"
#include "profcore/detail/trace/script/lexer.hpp"

// The parts of a perf script's lines that are too rare, or too varied, for the lexer.

namespace profcore::inline v1::trace::detail {

constexpr bool take_prefix(std::string_view& text, std::string_view prefix) noexcept {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

constexpr bool consists_of(std::string_view text, std::string_view alphabet) noexcept {
  return !text.empty() && text.find_first_not_of(alphabet) == std::string_view::npos;
}
constexpr bool is_decimal(std::string_view text) noexcept { return consists_of(text, "0123456789"); }
constexpr bool is_hex(std::string_view text) noexcept { return consists_of(text, "0123456789abcdefABCDEF"); }

/// With or without `0x`.
inline bool parse_hex(std::string_view text, std::uint64_t& value) noexcept {
  take_prefix(text, "0x");
  return parse_number<16>(text, value);
}

constexpr bool parse_pid(std::string_view text, std::int32_t& pid) noexcept {
  std::uint64_t number = 0;
  if (text != "-1" && (!parse_number(text, number) || number > INT32_MAX)) return false;
  pid = text == "-1" ? no_pid : static_cast<std::int32_t>(number);
  return true;
}

/// Whether a word of a padded line is meant as a branch, well-formed or not.
inline bool is_entry(const char* word) noexcept {
  if (word[0] == '0' && word[1] == 'x') {
    const char after = word[2 + baseline_hex_kernel::number(word + 2).digits];
    if (after == '/' || after == '(') return true;
  }
  if (ends_word(word[baseline_hex_kernel::number(word).digits])) return false;
  const std::string_view text = word_at(word);
  const std::size_t slash = text.find('/');
  return slash != std::string_view::npos && text[0] != '(' && text[0] != '/' &&
         (text.starts_with("0x") || text.find(":0x") < slash || text.substr(slash).starts_with("/0x"));
}

/// With the field `dso`, an entry is `0xFROM(FILE)/0xTO(FILE)/FLAGS`, and a file's name may hold anything. This
/// takes the first such entry off `text`, and spells it without the names. It is empty if there is none.
inline void take_entry_with_files(std::string_view& text, std::string& plain) {
  plain.clear();
  const std::size_t middle = text.find(")/0x");
  std::size_t end = middle;
  const auto ends_name = [&](std::string_view rest) {
    const auto is_one_of = [&](std::size_t i, std::string_view allowed) {
      return i >= rest.size() || allowed.find(rest[i]) != rest.npos;
    };
    return is_one_of(0, "/") && is_one_of(1, "PM-") && is_one_of(2, "/N ");
  };
  while (end != text.npos && (end = text.find(')', end + 1)) != text.npos && !ends_name(text.substr(end + 1)))
    continue;
  if (end == text.npos) return;
  const std::string_view second = text.substr(middle + 1);
  plain.append(text.substr(0, text.find('('))).append(second.substr(0, second.find('(')));
  text.remove_prefix(end + 1);
  plain.append(take_until(text, ' '));
  text = trim_left(text);
}

/// The file in parentheses that ends the line of a frame, or nothing.
constexpr std::string_view file_of_frame(std::string_view line) noexcept {
  line = trim_right(line);
  const std::size_t start = std::min(line.find(" (/"), line.find(" (["));
  return start != line.npos && line.ends_with(')') ? line.substr(start + 2, line.size() - start - 3)
                                                   : std::string_view{};
}

/// The kinds of branch in a line of `perf script --header`, as `perf record -j` spells them, if it did not record
/// all.
inline std::string filter_in_header(std::string_view line) {
  constexpr std::string_view key = " branch_sample_type = ";
  if (!line.starts_with("# event") || line.find(key) == line.npos) return {};
  line = trim_right(line.substr(line.find(key) + key.size()));
  std::string names;
  for (std::string_view bits = take_until(line, ','); !bits.empty();) {
    const std::string_view bit = take_until(bits, '|');
    if (bit == "ANY") return {};
    if (bit.find("CALL") == bit.npos && bit != "ANY_RETURN" && bit != "COND" && bit != "IND_JUMP") continue;
    if (!names.empty()) names += ',';
    for (const char c : bit == "ANY_RETURN" ? "any_ret" : bit == "IND_JUMP" ? "ind_jmp" : bit) names += to_lower(c);
  }
  return names;
}

/// In a sample with a count, the last branch's flags may end in these: frames are not file offsets; the process.
inline constexpr std::string_view absolute_flag = "/abs", pid_flag = "/pid=";

/// `[BUILD_ID:]ADDRESS`
struct prefixed_address {
  std::string_view build_id;
  std::uint64_t value = 0;

  constexpr bool parse(std::string_view text, bool needs_0x) noexcept {
    if (text.find(':') != std::string_view::npos) {
      build_id = take_until(text, ':');
      if (!is_hex(build_id)) return false;
    }
    return (!needs_0x || text.starts_with("0x")) && parse_hex(text, value);
  }
};

/// What may come before a sample's branches: `comm pid/tid [cpu] time: period event: ip symbol (file)`.
struct leading_fields {
  std::uint64_t ip = 0;
  std::int32_t pid = no_pid;
  bool has_ip = false;
  bool frames_may_be_offsets = true;
  std::uint32_t event = no_index;  // Its number in the census.
};

/// perf pads an instruction pointer to 16 columns, and nothing else.
constexpr bool is_padded_as_ip(std::string_view line, std::string_view word) noexcept {
  const std::size_t pad = 16 - std::min<std::size_t>(word.size(), 16);
  if (static_cast<std::size_t>(word.data() - line.data()) < pad) return false;
  return std::string_view(word.data() - pad, pad).find_first_not_of(' ') == std::string_view::npos;
}

/// `event` becomes the word before the instruction pointer, or else the last, if it looks like an event.
inline leading_fields parse_leading_fields(std::string_view line, std::span<const char* const> words,
                                           std::string_view& event) noexcept {
  leading_fields fields;
  for (const char* const start : words) {
    std::string_view word = word_at(start);
    const bool is_alone = words.size() == 1 && !is_decimal(word);
    const bool follows_pid = start == words.back() && fields.pid != no_pid && !is_decimal(word);
    if ((is_alone || follows_pid || is_padded_as_ip(line, word)) && parse_hex(word, fields.ip)) {
      fields.has_ip = true;
    } else if (!fields.has_ip) {
      event = word.ends_with(':') && !is_digit(word[0]) ? word.substr(0, word.size() - 1) : std::string_view{};
      if (fields.pid == no_pid) parse_pid(take_until(word, '/'), fields.pid);
    }
  }
  return fields;
}

/// `PID/TID: [0xADDRESS(0xSIZE) @ OFFSET[ DEVICE INODE GENERATION| <BUILD_ID>]]: PROTECTION PATH`
inline bool parse_mapping(std::string_view text, mapping& out) noexcept {
  if (!parse_pid(take_until(text, '/'), out.pid)) return false;
  take_until(text, '[');
  if (!parse_hex(take_until(text, '('), out.address) || !parse_hex(take_until(text, ')'), out.size)) return false;
  if (!take_prefix(text, " @ ")) return false;
  std::string_view source = take_until(text, ']');
  if (!parse_hex(take_until(source, ' '), out.offset) || !take_prefix(text, ": ")) return false;
  if (take_prefix(source, "<")) out.build_id = take_until(source, '>');
  out.is_executable = take_until(text, ' ').find('x') != std::string_view::npos;
  out.path = text;
  return true;
}

/// `PID:TID):(PARENT:TID)`
inline bool parse_fork(std::string_view text, process_start& out) noexcept {
  if (!parse_pid(take_until(text, ':'), out.pid)) return false;
  take_until(text, '(');
  return parse_pid(take_until(text, ':'), out.parent);
}

/// `COMM:PID/TID`
inline bool parse_exec(std::string_view text, process_start& out) noexcept {
  text.remove_prefix(text.rfind(':') + 1);
  return parse_pid(take_until(text, '/'), out.pid);
}

inline constexpr std::string_view event_marker = "PERF_RECORD_";

enum class event_kind : std::uint8_t { none, mapping, other, unreadable };

/// Offers `take` the event that a trimmed line holds, if it does.
template <class = void>
result<event_kind> parse_event(std::string_view line, const event_sink_ref& take) {
  if (line.starts_with('#') || line.find(event_marker) == line.npos) return event_kind::none;
  line.remove_prefix(line.find(event_marker) + event_marker.size());
  if (take_prefix(line, "MMAP2 ") || take_prefix(line, "MMAP ")) {
    mapping mapped;
    if (!parse_mapping(line, mapped)) return event_kind::unreadable;
    PROFCORE_DETAIL_TRY(take(mapped));
    return event_kind::mapping;
  }
  const bool is_fork = take_prefix(line, "FORK(");
  if (!is_fork && !take_prefix(line, "COMM exec:")) return event_kind::other;
  process_start started;
  if (!(is_fork ? parse_fork(line, started) : parse_exec(line, started))) return event_kind::unreadable;
  if (started.pid != started.parent) PROFCORE_DETAIL_TRY(take(started));
  return event_kind::other;
}

/// What perf prints to standard error, and so into a trace that was saved with `2>&1`.
inline bool is_perf_message(std::string_view line) noexcept {
  for (const char* const start :
       {"Warning:", "Processed ", "Check IO/CPU", "[ perf ", "Failed to open ", "failed to open ",
        "Kernel address maps", "No kallsyms", "Samples in kernel", "As no suitable"}) {
    if (line.starts_with(start)) return true;
  }
  return line.ends_with("out of order events recorded.");
}

}  // namespace profcore::inline v1::trace::detail
