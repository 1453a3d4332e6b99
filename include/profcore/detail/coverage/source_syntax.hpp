#pragma once

// The little that coverage needs to know of the syntax of C, C++ and Rust.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "profcore/detail/coverage/line_set.hpp"
#include "profcore/detail/coverage/source_text.hpp"

namespace profcore::inline v1::coverage::detail {

constexpr bool is_word_character(char c) noexcept { return is_alphanumeric(c) || c == '_' || c == '$'; }

/// Without the blanks and the comments at its start. `is_in_comment` carries a comment from line to line.
constexpr std::string_view skip_to_code(std::string_view line, bool& is_in_comment) noexcept {
  for (;; line.remove_prefix(2), is_in_comment = !is_in_comment) {
    line = is_in_comment ? line.substr(std::min(line.find("*/"), line.size())) : trim_left(line);
    if (!is_in_comment && !line.starts_with('/')) return line;
    if (line.starts_with("//")) return {};
    if (line.empty() || (!is_in_comment && !line.starts_with("/*"))) return line;
  }
}

/// The column of a line's first token, or else of its comment, or else 0.
constexpr std::uint32_t first_column(std::string_view line) noexcept {
  std::string_view rest = trim_left(line);
  bool is_in_comment = false;
  if (rest.starts_with('/') && !skip_to_code(rest, is_in_comment).empty()) rest = skip_to_code(rest, is_in_comment);
  return rest.empty() ? 0 : static_cast<std::uint32_t>(line.size() - rest.size() + 1);
}

constexpr bool starts_with_word(std::string_view line, std::string_view word) noexcept {
  line = trim_left(line);
  return line.starts_with(word) && (line.size() == word.size() || !is_word_character(line[word.size()]));
}

constexpr bool is_directive(std::string_view line) noexcept { return trim_left(line).starts_with('#'); }

/// Whether a line has nothing but braces, semicolons and comments.
constexpr bool is_punctuation(std::string_view line) noexcept {
  for (bool is_in_comment = false; !(line = skip_to_code(line, is_in_comment)).empty(); line.remove_prefix(1)) {
    if (std::string_view("{};\\").find(line.front()) == std::string_view::npos) return false;
  }
  return true;
}

/// From the quote that opens a literal to the one that closes it. One that is not closed, such as a digit
/// separator, is only itself.
constexpr std::size_t end_of_literal(std::string_view line, std::size_t open) noexcept {
  for (std::size_t at = open + 1; at < line.size(); at += line[at] == '\\' ? 2U : 1U) {
    if (line[at] == line[open]) return at;
  }
  return open;
}

template <class = void>
position end_of_word(const source_text<>& source, position start) {
  const std::string_view line = source.line(start.line);
  while (start.column <= line.size() && is_word_character(line[start.column - 1])) ++start.column;
  return start;
}

/// Whether the range starts with a label that `goto` can name.
template <class = void>
bool starts_with_label(const source_text<>& source, const source_range& range) {
  const std::string_view line = source.line(range.begin.line);
  if (range.begin.column - 1 >= line.size()) return false;
  const position name_end = end_of_word(source, range.begin);
  const std::string_view rest = trim_left(line.substr(name_end.column - 1));
  // The middle operand of `?:` ends before its colon.
  return name_end != range.begin && name_end < range.end && rest.starts_with(':') && !rest.starts_with("::") &&
         !starts_with_word(line.substr(range.begin.column - 1), "default");
}

/// The end of the parentheses that follow a name, or `start` if none do. It is nothing if they are not closed.
template <class = void>
std::optional<position> end_of_arguments(const source_text<>& source, position start) {
  std::string_view rest = source.line(start.line);
  rest.remove_prefix(std::min<std::size_t>(start.column - 1, rest.size()));
  if (!trim_left(rest).starts_with('(')) return start;
  bool is_in_comment = false;
  std::size_t depth = 0;
  for (std::uint32_t number = start.line; number <= source.lines.size(); rest = source.line(++number)) {
    while (!(rest = skip_to_code(rest, is_in_comment)).empty()) {
      const char c = rest.front();
      rest.remove_prefix(1 + (c == '"' || c == '\'' ? end_of_literal(rest, 0) : 0));
      if (c == '(') ++depth;
      if (c == ')' && --depth == 0)
        return position{number, static_cast<std::uint32_t>(source.line(number).size() - rest.size() + 1)};
    }
  }
  return std::nullopt;
}

constexpr bool has_extension(std::string_view path, std::initializer_list<std::string_view> known) noexcept {
  const std::string_view extension = path.substr(std::min(path.rfind('.'), path.size()));
  return std::ranges::any_of(known, [&](std::string_view each) { return equal_ignoring_case(each, extension); });
}

constexpr bool is_translation_unit(std::string_view path) noexcept {
  return has_extension(path, {".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".cppm", ".ixx", ".m", ".mm", ".cu"});
}

constexpr bool is_header(std::string_view path) noexcept {
  return has_extension(path, {".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tcc", ".tpp", ".cuh"});
}

/// Whether the line alone shows that the column is in a comment, or is the `#` of a directive.
constexpr bool is_outside_code(std::string_view line, std::uint32_t column) noexcept {
  if (column - 1 >= line.size()) return false;
  const std::string_view text = trim_left(line), rest = line.substr(column - 1);
  // Rust maps the tests in its documentation.
  if (text.starts_with("///") || text.starts_with("//!")) return false;
  if (rest.size() == text.size() && (rest.starts_with("/*") || rest.starts_with("//"))) return true;
  if (rest.starts_with('#') && rest.size() == text.size())
    return !rest.starts_with("#[") && !rest.starts_with("#!");
  // A string or a comment from an earlier line may end on this one.
  return text.starts_with("//") && text.find('"') == std::string_view::npos &&
         text.find("*/") == std::string_view::npos;
}

/// Whether a function can have that range in this text. It must start and end at a token.
template <class = void>
bool fits_text(const source_text<>& source, const source_range& range) {
  const auto is_token = [&](std::uint32_t number, std::uint32_t column) {
    const std::string_view line = source.line(number);
    return column - 1 < line.size() && !is_blank(line[column - 1]);
  };
  const auto is_boundary = [&](position at) {
    const std::string_view line = source.line(at.line);
    // Compilers differ on whether a byte-order mark has columns.
    if (at.column == 0 || at.column == end_of_line || line.starts_with("\xef\xbb\xbf")) return true;
    if (at.column >= 2 && at.column <= line.size() && is_word_character(line[at.column - 2]) &&
        is_word_character(line[at.column - 1]))
      return line.substr(0, at.column).ends_with("default");  // Clang maps only the last letter of `= default`.
    return is_token(at.line, at.column) || is_token(at.line, at.column - 1) ||
           (!line.empty() && at.column == line.size() + 1);
  };
  const bool ends_with_file = range.end.line == source.lines.size() + 1 && range.end.column == 1;
  // An included file is mapped whole, with its comments.
  const bool is_whole_file = range.begin == position{1, 1} && range.end.line >= source.lines.size();
  if (!is_whole_file && (is_outside_code(source.line(range.begin.line), range.begin.column) ||
                         is_outside_code(source.line(range.end.line), range.end.column - 1)))
    return false;
  return is_boundary(range.begin) &&
         (ends_with_file || (range.end.line <= source.lines.size() && is_boundary(range.end)));
}

}  // namespace profcore::inline v1::coverage::detail
