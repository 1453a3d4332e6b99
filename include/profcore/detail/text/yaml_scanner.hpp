#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/core/options.hpp"
#include "profcore/detail/io/read/line_reader.hpp"
#include "profcore/detail/text/yaml_words.hpp"

namespace profcore::inline v1::detail {

/// The characters of a YAML document: blanks, comments, document markers and every style of scalar.
/// The first error sticks and ends the document, so that callers' loops need no other exit.
template <stream Stream>
class yaml_scanner {
 public:
  yaml_scanner(Stream& in, const limits& bounds) : lines_(in, bounds), longest_(bounds.max_line_bytes) {}

  const result<void>& status() const noexcept { return status_; }
  std::uint64_t line() const noexcept { return lines_.line_number() + (exhausted_ ? 0 : 1); }

  PROFCORE_DETAIL_COLD void refuse(errc code, std::uint64_t line_number, pieces message) {
    if (!status_) return;
    const bool is_cut = code == errc::malformed && lines_.lacks_final_newline() && marker_ == 0;
    status_ = fail(is_cut ? errc::truncated : code, at_line(line_number), message);
    if (is_cut) status_ = with_note(status_.error(), {"; the file ends without a newline, so it was probably cut"});
    stop();
  }

  PROFCORE_DETAIL_COLD void expected(std::string_view what, std::string_view key = {}) {
    const std::string subject = key.empty() ? std::string(what) : concat({what, " for ", quoted{key}});
    if (ended_) return refuse(errc::truncated, line(), {"expected ", subject, ", found the end of the document"});
    const std::string_view found = trim_right(rest_of_line()).substr(0, 40);
    if (found.empty())
      return refuse(errc::malformed, line(), {"expected ", subject, ", found the end of the line"});
    refuse(errc::malformed, line(), {"expected ", subject, ", found ", quoted{found}});
  }

  /// For a caller that knows a layout: the whole lines that are at hand, if they go on from `at_column` outside any
  /// brackets. It may `pass` some of them.
  std::string_view lines_from(std::ptrdiff_t at_column) const noexcept {
    return column() == at_column && flow_depth_ == 0 ? std::string_view(next_, end_) : std::string_view();
  }

  /// Moves over `line_breaks` to `line_end`. False, staying put, if a line on the way might be too long.
  bool pass(const char* line_end, std::uint64_t line_breaks) noexcept {
    if (static_cast<std::uint64_t>(line_end - line_) > longest_) return false;
    lines_.count_lines(line_breaks);
    next_ = line_end;
    return true;
  }

 protected:
  static constexpr bool is_space(char c) noexcept { return c == '\n' || is_blank(c); }
  static constexpr bool is_flow_mark(char c) noexcept {
    return c == ',' || c == ']' || c == '}' || c == '[' || c == '{';
  }

  std::ptrdiff_t column() const noexcept { return next_ - line_; }
  bool begins_line() const noexcept { return next_ == first_token_; }
  bool at_indicator(char c) const noexcept { return *next_ == c && is_space(next_[1]); }
  bool at_quote() const noexcept { return *next_ == '\'' || *next_ == '"'; }

  std::string_view rest_of_line() const noexcept {
    const std::string_view rest(next_, static_cast<std::size_t>(end_ - next_));
    return rest.substr(0, rest.find('\n'));
  }
  void skip_line() noexcept { next_ += rest_of_line().size(); }

  void start() {
    if (load_block()) enter_line();
  }

  /// Moves to the next token, or to the end of the document.
  PROFCORE_DETAIL_ALWAYS_INLINE void skip_space() {
    skip_blanks();
    if (*next_ == '\n' || *next_ == '#') skip_lines();
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void skip_blanks() noexcept {
    while (static_cast<unsigned char>(*next_) <= ' ' && is_blank(*next_)) ++next_;
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void skip_spaces() noexcept {
    for (; end_ - next_ >= 8; next_ += 8) {
      const std::uint64_t other = load<std::uint64_t>(next_) ^ 0x2020202020202020;
      if (other != 0) {
        next_ += std::countr_zero(other) / 8;
        return;
      }
    }
    while (*next_ == ' ') ++next_;
  }

  /// Goes on after the `---` or `...` that ended the document.
  void pass_marker() noexcept {
    next_ += 3;
    marker_ = 0;
    ended_ = false;
  }

  /// Whether a scalar without quotes stops before `at`.
  bool ends_plain(const char* at) const noexcept {
    if (*at == ':') return is_space(at[1]) || (flow_depth_ > 0 && is_flow_mark(at[1]));
    return *at == '\n' || (*at == '#' && (at == line_ || is_blank(at[-1]))) ||
           (flow_depth_ > 0 && is_flow_mark(*at));
  }

  /// The part of a scalar without quotes that is on this line.
  std::string_view plain_piece() noexcept {
    const char* const first = next_;
    const char* end = first;
    while (is_in_yaml_word(*end) || !ends_plain(end)) ++end;
    next_ = end;
    return trim_right({first, static_cast<std::size_t>(next_ - first)});
  }

  /// A scalar of any style, whose later lines are indented by more than `indent`.
  void scalar(std::string& out, std::ptrdiff_t indent) {
    out.clear();
    if (at_quote()) return quoted_scalar(out);
    if (flow_depth_ == 0 && (*next_ == '|' || *next_ == '>')) return block_scalar(out, indent);
    for (out += plain_piece(); *next_ == '\n' && fits(out);) {
      const std::size_t breaks = skip_breaks();
      if (ended_ || (flow_depth_ == 0 && column() <= indent) || ends_plain(next_)) return;
      fold(out, breaks);
      out += plain_piece();
    }
  }

  void quoted_scalar(std::string& out) {
    const char quote = *next_++;
    const std::uint64_t opened = line();
    for (std::size_t kept = 0; !ended_ && fits(out);) {
      const char* end = next_;
      while (is_in_yaml_word(*end) || (*end != quote && *end != '\n' && (*end != '\\' || quote == '\''))) ++end;
      out.append(next_, static_cast<std::size_t>(end - next_));
      next_ = end;
      if (*next_ == '\n') {
        out.resize(kept + trim_right(std::string_view(out).substr(kept)).size());
        fold(out, skip_breaks());
      } else if (*next_++ == '\\') {
        escape(out);
      } else if (quote == '\'' && *next_ == '\'') {
        out += *next_++;
      } else {
        return;
      }
      kept = out.size();
    }
    refuse(errc::truncated, opened, {"the quote that opens here is never closed"});
  }

  line_reader<Stream> lines_;
  const char* next_ = nothing;  // The line always has its LF ahead, so one more byte can be read before that.
  std::size_t flow_depth_ = 0;
  char marker_ = 0;  // The first character of the marker that ended the document.
  bool ended_ = false;
  bool may_be_cut_ = false;  // The last line has no newline, and nothing else shows that it is whole.

 private:
  static constexpr const char* nothing = "\n";

  void skip_lines() {
    while (!ended_ && (*next_ == '\n' || *next_ == '#')) {
      if (*next_ == '#') skip_line();
      next_line();
      if (is_blank(*next_)) skip_other_blanks();
    }
  }

  PROFCORE_DETAIL_NOINLINE void skip_other_blanks() {
    skip_blanks();
    if (flow_depth_ > 0 || *next_ == '\n' || *next_ == '#') return;
    refuse(errc::malformed, line(), {"the line is indented with a tab, which YAML forbids; use spaces"});
  }

  /// Passes line breaks and the blanks after them, and counts the breaks.
  std::size_t skip_breaks() {
    std::size_t breaks = 0;
    for (; !ended_ && *next_ == '\n'; ++breaks) {
      next_line();
      if (is_blank(*next_)) skip_other_blanks();
    }
    return breaks;
  }

  static void fold(std::string& out, std::size_t breaks) {
    breaks > 1 ? out.append(breaks - 1, '\n') : out.append(1, ' ');
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void next_line() {
    if (static_cast<std::uint64_t>(column()) > longest_) [[unlikely]]
      return refuse_long("line");
    lines_.count_lines(1);
    if (++next_ != end_ || load_block()) enter_line();
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void enter_line() noexcept {
    line_ = next_;
    const char c = *next_;
    if ((c == '-' || c == '.') && next_[1] == c && next_[2] == c && is_space(next_[3])) {
      marker_ = c;
      ended_ = true;
    }
    skip_spaces();
    first_token_ = next_;
  }

  PROFCORE_DETAIL_NOINLINE bool load_block() {
    std::string_view block;
    if (!lines_.next_block(block)) {
      if (status_) status_ = lines_.status();
      exhausted_ = true;
      stop();
      return false;
    }
    next_ = block.data();
    end_ = next_ + block.size();
    const std::string_view last = lines_.lacks_final_newline() ? trim(rest_of_line()) : "]";
    may_be_cut_ = last.empty() || (last.front() != '#' && last.back() != ']' && last.back() != '}');
    return true;
  }

  void stop() noexcept {
    next_ = line_ = first_token_ = nothing;
    end_ = nothing + 1;
    marker_ = 0;
    ended_ = true;
  }

  bool fits(const std::string& text) {
    if (text.size() > longest_) refuse_long("text");
    return !ended_;
  }

  PROFCORE_DETAIL_COLD void refuse_long(const char* what) {
    refuse(errc::limit_exceeded, line(),
           {"the ", what, " is longer than the limit of ", longest_, " bytes (max_line_bytes)"});
  }

  /// What follows a backslash in double quotes.
  void escape(std::string& out) {
    if (*next_ == '\r' && next_[1] == '\n') ++next_;
    if (*next_ == '\n') return void(out.append(skip_breaks() - 1, '\n'));
    constexpr std::string_view letters = "0abt\tnvfre \"/\\N_LP";
    constexpr char32_t meanings[] = U"\0\a\b\t\t\n\v\f\r\x1b \"/\\\x85\xa0\u2028\u2029";
    if (const std::size_t simple = letters.find(*next_); simple != std::string_view::npos) {
      ++next_;
      return append_utf8(out, meanings[simple]);
    }
    std::uint32_t code = numeric_escape();
    if (code >> 10 == 0xd800 >> 10 && next_[0] == '\\' && next_[1] == 'u') {  // JSON's surrogate pairs.
      ++next_;
      code = 0x10000 + ((code & 0x3ff) << 10 | (numeric_escape() & 0x3ff));
    }
    if (code >> 7 == 0xdc80 >> 7) {
      out += static_cast<char>(code);  // How `json_writer` and Python spell a byte that is not UTF-8.
    } else {
      append_utf8(out, code);
    }
  }

  std::uint32_t numeric_escape() {
    const int digits = *next_ == 'x' ? 2 : *next_ == 'u' ? 4 : *next_ == 'U' ? 8 : 0;
    std::uint32_t code = 0;
    int taken = 0;
    for (; taken < digits && digit_value(next_[taken + 1]) < 16; ++taken) {
      code = code << 4 | digit_value(next_[taken + 1]);
    }
    if (digits == 0 || taken < digits || code > 0x10ffff) {
      expected("an escape sequence after the backslash");
      return 0;
    }
    next_ += digits + 1;
    return code;
  }

  static void append_utf8(std::string& out, std::uint32_t code) {
    const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    out += static_cast<char>(tail == 0 ? code : (0xff80U >> tail) | code >> (6 * tail));
    for (int i = tail; i-- > 0;) out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
  }

  /// Text after `|`, which keeps its line breaks, or after `>`, which folds them.
  void block_scalar(std::string& out, std::ptrdiff_t outer) {
    bool folds = *next_++ == '>';
    char chomp = 0;
    std::ptrdiff_t indent = 0;
    for (; *next_ == '-' || *next_ == '+' || is_digit(*next_); ++next_) {
      if (is_digit(*next_)) indent = outer + (*next_ - '0');
      if (!is_digit(*next_)) chomp = *next_;
    }
    skip_blanks();
    if (*next_ != '\n' && *next_ != '#') return expected("the end of the line");
    std::size_t breaks = 0;
    for (bool joins = false; skip_line(), next_line(), fits(out);) {
      if (trim_right(rest_of_line()).empty()) {
        ++breaks;
        continue;
      }
      if (indent <= outer) indent = column() > outer ? column() : outer + 1;
      if (column() < indent) break;
      next_ = line_ + indent;
      const bool joined = std::exchange(joins, folds && !is_blank(*next_));
      joined&& joins ? fold(out, breaks) : void(out.append(breaks, '\n'));
      out += rest_of_line();
      if (out.ends_with('\r')) out.pop_back();
      breaks = 1;
    }
    out.append(chomp == '+' ? breaks : chomp == 0 && !out.empty() ? 1 : 0, '\n');
  }

  const char *end_ = nothing + 1, *line_ = nothing, *first_token_ = nothing;
  std::uint64_t longest_;
  result<void> status_;
  bool exhausted_ = false;
};

}  // namespace profcore::inline v1::detail
