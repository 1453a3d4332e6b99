#pragma once

// What to call a condition. Its range alone often says little: clang gives a range-based `for` its colon, a system
// header's macro an empty range, and the argument of any other macro the range of its parameter.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/source_syntax.hpp"

namespace profcore::inline v1::coverage::detail {

/// tools/pages/coverage-details.js has the same list.
enum class fork_kind : std::uint8_t { condition, without_columns, switch_operand, range_for, system_macro };

struct condition_text {
  fork_kind kind = fork_kind::condition;
  std::string text = {};        // Empty if there is no source.
  std::string_view macro = {};  // The one in the function's own text that it comes from.
};

/// A range on one line, without its comments. It is cut some way after `longest` bytes.
template <class = void>
std::string flat_text(const source_text<>& source, const source_range& range, std::size_t longest) {
  std::string flat;
  const auto add = [&](std::string_view code) {
    if (code = trim(code); code.empty()) return;
    if (!flat.empty() && flat.back() != '(' && code.front() != ')') flat += ' ';
    flat += code;
  };
  bool is_in_comment = false;
  for (std::uint32_t number = range.begin.line;
       number <= range.end.line && number <= source.lines.size() && flat.size() <= longest; ++number) {
    std::string_view part = source.line(number);
    if (number == range.end.line) part = part.substr(0, range.end.column - 1);
    if (number == range.begin.line) part.remove_prefix(std::min<std::size_t>(range.begin.column - 1, part.size()));
    if (part.ends_with('\\')) part.remove_suffix(1);
    while (!part.empty() && flat.size() <= longest) {
      if (is_in_comment) {
        const std::size_t end = part.find("*/");
        if (end == std::string_view::npos) break;
        part.remove_prefix(end + 2);
      }
      const std::string_view code = part.substr(0, longest + 1);
      std::size_t at = 0;
      for (; at < code.size() && code.substr(at, 2) != "/*" && code.substr(at, 2) != "//"; ++at) {
        if (code[at] == '"' || code[at] == '\'') at = end_of_literal(code, at);
      }
      add(code.substr(0, at));
      is_in_comment = at < code.size() && code[at + 1] == '*';
      part = is_in_comment ? part.substr(at + 2) : std::string_view();
    }
  }
  return flat;
}

/// The items in the first parentheses of `call`, as the preprocessor tells them apart.
template <class = void>
std::vector<std::string_view> arguments_in(std::string_view call) {
  std::vector<std::string_view> items;
  for (std::size_t at = 0, depth = 0, start = 0; at < call.size(); ++at) {
    const char c = call[at];
    if (c == '"' || c == '\'') at = end_of_literal(call, at);
    if (c == '(' && depth++ == 0) start = at + 1;
    if (depth == 1 && (c == ',' || c == ')')) items.push_back(trim(call.substr(start, at - start))), start = at + 1;
    if (c == ')' && depth-- <= 1) break;
  }
  return items;
}

template <class = void>
class condition_reader {
 public:
  static constexpr std::size_t longest = 400;

  explicit condition_reader(source_cache<>& sources) noexcept : sources_(sources) {}

  /// As it stands in `file`.
  condition_text read(std::uint32_t file, source_range range) {
    if (range.begin.column == 0) return {fork_kind::without_columns};
    const source_text<>& source = sources_[file];
    const std::string own = flat_text(source, range, longest);
    if (own == ":") {
      if (const auto head = head_around(source, range.begin, "for"))
        return {fork_kind::range_for, flat_text(source, *head, longest)};
    }
    const fork_kind kind = range.begin == range.end ? fork_kind::system_macro : fork_kind::condition;
    range.end = end_of_use(source, range.end);
    if (const auto head = head_around(source, range.begin, "switch");
        head && flat_text(source, {range.end, head->end}, longest) == ")") {
      const std::string before = flat_text(source, {head->begin, range.begin}, longest);
      if (before.ends_with('(') || before.ends_with(';'))
        return {fork_kind::switch_operand, flat_text(source, *head, longest)};
    }
    return {kind, flat_text(source, range, longest)};
  }

  /// With the arguments of the macros that it is in.
  condition_text read(const shape& form, const mapped_region& region) {
    condition_text found = read(form.views[region.view].file, region.range);
    if (form.views[region.view].site == no_index) return found;
    const std::string written = std::exchange(found.text, {});
    steps_ = 0;
    substitute(form, region.view, written, found.text);
    const mapped_view& own = form.views[form.main_view];
    const position start = form.anchor_of(region), end = end_of_word(sources_[own.file], start);
    if (end != start)
      found.macro = sources_[own.file].line(start.line).substr(start.column - 1, end.column - start.column);
    return found;
  }

  /// A macro's name and arguments.
  std::string use_at(std::uint32_t file, const source_range& name) {
    return flat_text(sources_[file], {name.begin, end_of_use(sources_[file], name.end)}, longest);
  }

 private:
  /// A range that ends in a macro ends after its name, or before it if it is a system header's.
  static position end_of_use(const source_text<>& source, position end) {
    const std::string_view line = source.line(end.line);
    if (end.column - 1 > line.size()) return end;
    end = end_of_word(source, end);
    if (end.column < 2 || !is_word_character(line[end.column - 2])) return end;
    return end_of_arguments(source, end).value_or(end);
  }

  /// `KEYWORD (...)`, if that starts shortly before `inner` and holds it.
  static std::optional<source_range> head_around(const source_text<>& source, position inner,
                                                 std::string_view keyword) {
    constexpr std::uint32_t most_lines = 4;
    std::size_t reach = 200;
    for (std::uint32_t number = inner.line; number != 0 && inner.line - number < most_lines; --number) {
      std::string_view before = source.line(number);
      if (number == inner.line) before = before.substr(0, inner.column - 1);
      for (std::size_t at = before.size(); reach != 0 && at-- != 0; --reach) {
        if (before[at] != keyword.front() || !starts_with_word(before.substr(at), keyword) ||
            (at != 0 && is_word_character(before[at - 1])))
          continue;
        const position start = {number, static_cast<std::uint32_t>(at + 1)};
        const std::optional<position> end = end_of_arguments(source, end_of_word(source, start));
        return end && inner < *end ? std::optional(source_range{start, *end}) : std::nullopt;
      }
    }
    return std::nullopt;
  }

  /// `NAME(PARAMETERS) ...` of the macro whose text a view is, or nothing if it has no parameters.
  std::string definition_of(const shape& form, const mapped_view& view) {
    const source_text<>& source = sources_[view.file];
    if (view.site == no_index || view.first_region == view.end_region) return {};
    const position body = form.regions[view.first_region].range.begin;
    std::uint32_t first = body.line;
    while (source.line(first - 1).ends_with('\\')) --first;
    const std::size_t keyword = source.line(first).find("define");
    if (!is_directive(source.line(first)) || keyword == std::string_view::npos) return {};
    std::string head = flat_text(source, {{first, static_cast<std::uint32_t>(keyword + 7)}, body}, longest);
    const auto name_end = std::ranges::find_if_not(head, is_word_character);
    return name_end != head.end() && *name_end == '(' ? head : "";
  }

  /// Appends `text`, which stands in a view, with each parameter replaced by what it was given.
  void substitute(const shape& form, std::uint32_t index, std::string_view text, std::string& out) {
    constexpr unsigned most_steps = 64;
    const mapped_view& view = form.views[index];
    const std::string definition = ++steps_ > most_steps ? "" : definition_of(form, view);
    if (definition.empty()) return void(out += text);
    const mapped_region& site = form.regions[view.site];
    const std::string use = use_at(form.views[site.view].file, site.range);
    const std::vector<std::string_view> names = arguments_in(definition), given = arguments_in(use);
    for (std::size_t size = 0; !text.empty() && out.size() <= longest; text.remove_prefix(size)) {
      size = text.front() == '"' || text.front() == '\'' ? end_of_literal(text, 0) + 1 : 1;
      while (is_word_character(text.front()) && size < text.size() && is_word_character(text[size])) ++size;
      const std::string_view word = text.substr(0, size);
      // The last parameter may be `...`, or GNU's `NAME...`.
      const bool is_rest = !names.empty() && names.back().ends_with("...") &&
                           (word == "__VA_ARGS__" || word == trim(names.back().substr(0, names.back().size() - 3)));
      const auto at =
          static_cast<std::size_t>(std::ranges::find(names, is_rest ? names.back() : word) - names.begin());
      if (at == names.size() || at >= given.size()) {
        // A macro that is called through another's name has its arguments elsewhere.
        out += at == names.size() ? word : "...";
        continue;
      }
      for (std::size_t i = at; i < (is_rest ? given.size() : at + 1); ++i) {
        if (i != at) out += ", ";
        substitute(form, site.view, given[i], out);
      }
    }
  }

  source_cache<>& sources_;
  unsigned steps_ = 0;
};

}  // namespace profcore::inline v1::coverage::detail
