#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "profcore/detail/trace/script/fields.hpp"

// All that `perf script` prints of a sample but its branches:
//
//     COMMAND PID/TID [CPU] MODE TIME: PERIOD EVENT: ADDRESS SYMBOL+0xOFFSET (FILE)
//
// Any field may be missing. With a call stack, each frame has the last three on a line of its own.

namespace profcore::inline v1::trace::detail {

struct printed_address : prefixed_address {
  std::string_view symbol, file;
  std::uint32_t offset_in_symbol = no_index;
  bool is_inlined = false;

  /// False if `text` does not begin with an address.
  bool read(std::string_view text) noexcept {
    text = trim(text);
    if (!parse(take_until(text, ' '), false)) return false;
    take_file(text);
    if (const std::size_t plus = text.rfind("+0x"); plus != text.npos) {
      if (std::uint64_t offset = 0; parse_hex(text.substr(plus + 1), offset)) {
        offset_in_symbol = static_cast<std::uint32_t>(std::min<std::uint64_t>(offset, no_index));
        text = text.substr(0, plus);
      }
    }
    if (text != "[unknown]") symbol = text;
    return true;
  }

 private:
  /// Symbols and paths can both have parentheses.
  void take_file(std::string_view& text) noexcept {
    if (!text.ends_with(')')) return;
    for (std::size_t open = text.size(); open != 0 && (open = text.rfind('(', open - 1)) != text.npos;) {
      if (open != 0 && text[open - 1] != ' ') continue;
      const std::string_view before = trim_right(text.substr(0, open)),
                             inside = text.substr(open + 1, text.size() - open - 2);
      is_inlined = inside == "inlined";
      if (!is_inlined && !inside.starts_with('/') && !inside.starts_with('[') && !ends_symbol(before)) continue;
      // The field `dsoff` adds an offset.
      const std::size_t plus = inside.rfind("+0x");
      if (!is_inlined)
        file = plus != inside.npos && is_hex(inside.substr(plus + 3)) ? inside.substr(0, plus) : inside;
      text = before;
      return;
    }
  }

  static bool ends_symbol(std::string_view text) noexcept {
    const std::size_t last = text.find_last_not_of("0123456789abcdef");
    return text.empty() || text == "[unknown]" || (last != text.npos && text.substr(0, last + 1).ends_with("+0x"));
  }
};

/// Cuts the branches off a line, and returns them.
inline std::string_view take_branch_entries(std::string_view& line) noexcept {
  for (std::size_t at = 0; (at = line.find("0x", at)) != line.npos; at += 2) {
    const std::size_t end = line.find_first_not_of("0123456789abcdef", at + 2), start = line.rfind(' ', at) + 1;
    const bool begins_word = start == at || (line[at - 1] == ':' && is_hex(line.substr(start, at - 1 - start)));
    if (end == line.npos || !begins_word || (line[end] != '/' && line[end] != '(')) continue;
    const std::string_view entries = line.substr(start);
    line = line.substr(0, start);
    return entries;
  }
  return {};
}

/// Where the first of `entries` led, which is in or near the sample's own function.
inline std::optional<prefixed_address> newest_target(std::string_view entries) noexcept {
  const std::size_t slash =
      entries[entries.find_first_of("/(")] == '(' ? entries.find(")/0x") + 1 : entries.find('/');
  entries.remove_prefix(slash + 1);
  prefixed_address target;
  return target.parse(entries.substr(0, entries.find_first_of("/( ")), true) ? std::optional(target) : std::nullopt;
}

struct printed_sample {
  std::string_view command, event;
  std::int32_t pid = no_pid, tid = no_pid;  ///< A lone id is the thread's, as perf prints it by default.
  std::optional<std::uint64_t> period;
  std::optional<printed_address> ip;
  bool has_time = false;
};

/// Tells the fields of a sample's first line by their shapes and widths.
template <class = void>
class sample_line_reader {
 public:
  printed_sample read(std::string_view line) {
    line_ = line;
    words_.clear();
    for (std::string_view rest = line; !(rest = trim_left(rest)).empty();)
      words_.push_back(trim_right(take_until(rest, ' ')));
    printed_sample out;
    const std::size_t time = find(0, is_time), first_address = find_address(0);
    out.has_time = time < words_.size();
    std::size_t event = words_.size();
    if (out.has_time) {
      std::size_t next = time + 1;
      if (std::uint64_t period = 0; next < words_.size() && !is_address(next) && parse_number(words_[next], period))
        out.period = period, ++next;
      if (next < words_.size() && is_event(words_[next])) event = next;
    } else if (const std::size_t found = find(0, is_event); found < first_address) {
      event = found;
    }
    if (event < words_.size()) out.event = words_[event].substr(0, words_[event].size() - 1);
    const std::size_t ip = find_ip(event < words_.size() ? event + 1 : out.has_time ? time + 1 : 0);
    if (ip < words_.size() && !out.ip.emplace().read(line_.substr(start_of(ip)))) out.ip.reset();
    read_head(std::min({time, event, first_address, ip}), out);
    return out;
  }

 private:
  static bool is_time(std::string_view word) noexcept {
    return word.ends_with(':') && is_decimal(take_until(word, '.')) && is_decimal(take_until(word, ':'));
  }
  static bool is_event(std::string_view word) noexcept { return word.size() > 1 && word.ends_with(':'); }
  static bool is_cpu(std::string_view word) noexcept {
    return word.starts_with('[') && word.ends_with(']') &&
           consists_of(word.substr(1, word.size() - 2), "-0123456789");
  }

  std::size_t find(std::size_t first, bool (*is_wanted)(std::string_view)) const noexcept {
    while (first < words_.size() && !is_wanted(words_[first])) ++first;
    return first;
  }

  std::size_t start_of(std::size_t i) const noexcept {
    return static_cast<std::size_t>(words_[i].data() - line_.data());
  }
  /// With the blanks before it.
  std::size_t width_of(std::size_t i) const noexcept {
    return start_of(i) + words_[i].size() - (i == 0 ? 0 : start_of(i - 1) + words_[i - 1].size());
  }

  /// A command such as `cc1` is padded too, but to one column less.
  bool is_address(std::size_t i) const noexcept {
    return width_of(i) >= 17 && words_[i].size() <= 16 && is_hex(words_[i]);
  }

  std::size_t find_address(std::size_t first) const noexcept {
    while (first < words_.size() && !is_address(first)) ++first;
    return first;
  }

  /// The address of the data, from `perf record -d`, comes before that of the code.
  std::size_t find_ip(std::size_t first) const noexcept {
    std::size_t ip = find_address(first);
    for (std::size_t next = ip; next < words_.size(); next = find_address(next + 1)) {
      if (next + 1 < words_.size() || next == ip + 1) ip = next;
    }
    if (ip < words_.size() || first != 0 || words_.empty()) return ip;
    prefixed_address lone;
    const bool has_only_address = words_.size() == 1 || words_.back().ends_with(')');
    return has_only_address && lone.parse(words_[0], false) ? 0 : ip;
  }

  /// A command can hold blanks and digits, so the words before `end` are read from the last.
  void read_head(std::size_t end, printed_sample& out) const noexcept {
    if (std::uint64_t period = 0;
        !out.has_time && end != 0 && width_of(end - 1) >= 10 && parse_number(words_[end - 1], period))
      out.period = period, --end;
    if (end >= 2 && consists_of(words_[end - 1], "KUHGgMESp") &&
        (is_cpu(words_[end - 2]) || is_digit(words_[end - 2].back())))
      --end;
    if (end != 0 && is_cpu(words_[end - 1])) --end;
    if (end != 0) {
      std::string_view ids = words_[end - 1];
      const bool has_both = ids.find('/') != ids.npos;
      std::int32_t pid = no_pid;
      if ((!has_both || parse_pid(take_until(ids, '/'), pid)) && parse_pid(ids, out.tid)) out.pid = pid, --end;
    }
    if (end != 0) out.command = line_.substr(start_of(0), start_of(end - 1) + words_[end - 1].size() - start_of(0));
  }

  std::string_view line_;
  std::vector<std::string_view> words_;
};

}  // namespace profcore::inline v1::trace::detail
