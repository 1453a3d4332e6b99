#pragma once

// Where a C or C++ source defines functions, by its text alone. It tells code that no binary holds from
// declarations and data, which none can hold.

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/source_syntax.hpp"

namespace profcore::inline v1::coverage::detail {

/// A word, a literal or one other character.
struct token {
  std::uint32_t line = 0;
  std::string_view text;
  bool is_in_directive = false;

  bool is_any_of(std::initializer_list<std::string_view> texts) const noexcept {
    return std::ranges::find(texts, text) != texts.end();
  }
};

/// Without comments, and without what raw strings hold.
template <class = void>
std::vector<token> tokens_of(const source_text<>& source) {
  std::vector<token> tokens;
  bool is_in_comment = false, is_in_directive = false;
  std::string raw_end;
  for (std::uint32_t number = 1; number <= source.lines.size(); ++number) {
    std::string_view rest = source.line(number);
    is_in_directive = (is_in_directive && source.line(number - 1).ends_with('\\')) ||
                      (!is_in_comment && raw_end.empty() && is_directive(rest));
    for (;;) {
      if (!raw_end.empty()) {
        const std::size_t end = rest.find(raw_end);
        if (end == std::string_view::npos) break;
        rest.remove_prefix(end + std::exchange(raw_end, {}).size());
      }
      rest = skip_to_code(rest, is_in_comment);
      if (rest.empty()) break;
      std::size_t size = rest.front() == '"' || rest.front() == '\'' ? end_of_literal(rest, 0) + 1 : 1;
      while (is_word_character(rest.front()) && size < rest.size() && is_word_character(rest[size])) ++size;
      const token& added = tokens.emplace_back(token{number, rest.substr(0, size), is_in_directive});
      rest.remove_prefix(size);
      if (rest.starts_with('"') && added.is_any_of({"R", "LR", "uR", "UR", "u8R"}))
        raw_end = concat({")", take_until(rest, '(').substr(1), "\""});
    }
  }
  return tokens;
}

template <class = void>
class source_outline {
 public:
  explicit source_outline(const source_text<>& source) : tokens_(tokens_of(source)) {
    for (const token& each : tokens_) code.append({each.line, each.line});
    find_conditional_lines();
    std::erase_if(tokens_, [](const token& each) { return each.is_in_directive; });
    while (next_ < tokens_.size()) read_declaration();
  }

  line_set code;         // The lines that hold more than comments.
  line_set conditional;  // Those under `#if`, apart from a header's guard.
  /// Of the functions that can have counters. Those in the arguments of a macro, and lambdas, are not among them.
  std::vector<line_range> bodies;
  bool holds_only_data = true;

 private:
  void find_conditional_lines() {
    std::vector<std::size_t> names;  // Of the directives.
    for (std::size_t i = 1; i < tokens_.size(); ++i) {
      const bool starts_line = i == 1 || tokens_[i - 2].line != tokens_[i - 1].line;
      if (tokens_[i].is_in_directive && tokens_[i - 1].text == "#" && starts_line && tokens_[i].text != "pragma")
        names.push_back(i);
    }
    const bool has_guard = names.size() > 2 && tokens_[names[1]].text == "define" &&
                           (tokens_[names[0]].text == "ifndef" || tokens_[names[0] + 1].text == "!");
    std::uint32_t depth = 0, first = 0;
    for (const std::size_t i : std::span(names).subspan(has_guard ? 1 : 0)) {
      if (tokens_[i].text.starts_with("if") && depth++ == 0) first = tokens_[i].line;
      if (tokens_[i].text != "endif" || depth == 0) continue;
      if (--depth == 0) conditional.append({first, tokens_[i].line});
    }
  }

  /// Passes the bracket that closes the one just taken, and returns its line.
  std::uint32_t skip_group() {
    for (std::size_t depth = 1; depth != 0 && next_ < tokens_.size(); ++next_) {
      const token& each = tokens_[next_];
      if (each.is_any_of({"(", "{", "["})) ++depth;
      if (each.is_any_of({")", "}", "]"})) --depth;
      // A lambda.
      if (each.text == "{" && tokens_[next_ - 1].is_any_of({")", "]", "mutable"})) holds_only_data = false;
      has_no_counters_ = has_no_counters_ || each.text == "no_profile_instrument_function";
    }
    return tokens_[next_ - 1].line;
  }

  /// Up to its semicolon, the end of its body, or the brace that opens a class or a namespace.
  void read_declaration() {
    const std::size_t first = next_;
    bool has_parameters = false, has_return_type = false, has_initializer = false, has_lambda = false;
    has_no_counters_ = false;
    for (token last, before_last; next_ < tokens_.size(); before_last = std::exchange(last, tokens_[next_ - 1])) {
      const token& each = tokens_[next_++];
      if (each.is_any_of({";", "}"})) return;
      if (each.is_any_of({"namespace", "class", "struct", "template"}) && !has_return_type)
        has_parameters = has_initializer = false;
      has_no_counters_ = has_no_counters_ || each.is_any_of({"consteval", "concept"});
      has_return_type = has_return_type || (has_parameters && last.text == "-" && each.text == ">");
      has_lambda = has_lambda || (each.text == "[" && last.text == "=");
      has_initializer = has_initializer || each.text == "=";
      if (has_lambda) holds_only_data = false;
      if (each.text == "[") skip_group();
      if (each.text == "(") {
        const bool is_attribute = last.is_any_of(
            {"alignas", "_Alignas", "__attribute__", "__declspec", "static_assert", "_Static_assert"});
        // A macro may define anything.
        if (!is_attribute && next_ == first + 2 && last.text.data() + last.text.size() == each.text.data())
          holds_only_data = false;
        has_parameters = has_parameters || !is_attribute;
        const bool is_requirement = last.text == "requires" && before_last.text == "requires";
        skip_group();
        if (is_requirement && next_ < tokens_.size() && tokens_[next_].text == "{") ++next_, skip_group();
      }
      if (each.text != "{") continue;
      const bool is_body =
          has_parameters && !has_lambda &&
          (has_return_type || last.is_any_of({")", "}", "&", "const", "noexcept", "override", "final", "try"}));
      if (!is_body && !has_parameters && !has_initializer && last.text != "requires") return;
      const line_range lines = {each.line, skip_group()};
      if (!is_body) continue;
      holds_only_data = false;
      if (!has_no_counters_) bodies.push_back(lines);
      return;
    }
  }

  std::vector<token> tokens_;
  std::size_t next_ = 0;
  bool has_no_counters_ = false;  // Of the declaration that is being read.
};

/// The first of the `added` lines that is code in a body outside `mapped`, or `no_index`. Lines under `#if` may be
/// for another configuration.
template <class = void>
std::uint32_t first_in_unmapped_body(const source_outline<>& outline, const std::vector<std::uint32_t>& added,
                                     const line_set& mapped, const line_set& excluded) {
  line_set unmapped;
  for (const line_range& each : outline.bodies) {
    if (!mapped.meets(each) && !excluded.meets(each) && !outline.conditional.contains(each.first))
      unmapped.append(each);
  }
  const auto found = std::ranges::find_if(
      added, [&](std::uint32_t line) { return unmapped.contains(line) && outline.code.contains(line); });
  return found != added.end() ? *found : no_index;
}

/// Rust's lifetimes would pass for literals, so its sources have no outline.
template <class = void>
bool has_rust_function(const source_text<>& source) {
  return std::ranges::any_of(source.lines, [](std::string_view line) {
    const std::string_view code = trim(line.substr(0, line.find("//")));
    return (code.starts_with("fn ") || code.find(" fn ") != std::string_view::npos) && !code.ends_with(';');
  });
}

}  // namespace profcore::inline v1::coverage::detail
