#pragma once

#include <string>
#include <string_view>

#include "profcore/core/demangle.hpp"
#include "profcore/detail/base/clone_suffix.hpp"
#include "profcore/detail/base/text.hpp"
#include "profcore/detail/match/arithmetic.hpp"

namespace profcore::inline v1::detail::match {

constexpr bool is_identifier_part(char c) noexcept {
  return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || is_digit(c) || c == '_' || c == '$' || (c & 0x80) != 0;
}

/// Where the parts of a demangled function's name are.
class name_parser {
 public:
  explicit name_parser(std::string_view text) noexcept : text_(text) {
    while (at_ < text_.size() && step()) {
    }
  }

  std::string_view scope() const noexcept { return text_.substr(start_, base_ > start_ ? base_ - 2 - start_ : 0); }
  /// Without template arguments.
  std::string_view base() const noexcept { return text_.substr(base_, std::min(base_end_, at_) - base_); }

 private:
  std::string_view rest() const noexcept { return text_.substr(at_); }

  bool skip(std::string_view word) noexcept {
    if (!rest().starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  void begin_component() noexcept {
    base_ = at_;
    base_end_ = text_.size();
  }

  /// False at the function's own parameters.
  bool step() noexcept {
    if (skip("(anonymous namespace)") || skip_operator(true)) return true;
    if (skip("decltype ") || skip("decltype(auto)")) {
      if (rest().starts_with('(')) skip_group();
    } else if (skip("::")) {
      begin_component();
    } else if (skip(" ")) {  // What came before is a return type, or words such as "thunk to".
      while (skip("(*") || skip("(&") || skip("*") || skip("&")) {
      }
      start_ = at_;
      begin_component();
    } else if (text_[at_] == '(') {
      return skip_enclosing_parameters();
    } else if (text_[at_] == '<' || text_[at_] == '[' || text_[at_] == '{') {
      if (at_ > base_) base_end_ = std::min(base_end_, at_);
      skip_group();
    } else {
      ++at_;
    }
    return true;
  }

  /// A function's parameters are part of the scope of a lambda or a class within it.
  bool skip_enclosing_parameters() noexcept {
    const std::size_t opening = at_;
    skip_group();
    while (skip(" const") || skip(" volatile") || skip(" &&") || skip(" &")) {
    }
    if (rest().starts_with("::")) return true;
    at_ = opening;
    return false;
  }

  bool skip_operator(bool is_outermost) noexcept {
    constexpr std::string_view keyword = "operator";
    if (!rest().starts_with(keyword) || (at_ > 0 && is_identifier_part(text_[at_ - 1])) ||
        (rest().size() > keyword.size() && is_identifier_part(rest()[keyword.size()]))) {
      return false;
    }
    at_ += keyword.size();
    std::string_view with_brackets = "() [] <=> <<= >>= ->* << >> <= >= -> < >";
    while (!with_brackets.empty() && !skip(take_until(with_brackets, ' '))) {
    }
    if (!is_outermost) return true;
    // The rest of the symbol, or the type of a conversion, whose spaces and colons divide nothing.
    while (at_ < text_.size() && text_[at_] != '(') {
      if (text_[at_] == '<') base_end_ = std::min(base_end_, text_[at_ - 1] == ' ' ? at_ - 1 : at_);
      text_[at_] == '<' ? skip_group() : void(++at_);
      skip("(anonymous namespace)");
    }
    return true;
  }

  /// An operator between two operands in parentheses. The demangler puts a lone `>` in parentheses of its own.
  bool skip_comparison() noexcept {
    if (at_ == 0 || text_[at_ - 1] != ')') return false;
    return skip("<=") || skip("<<") || skip("<") || skip(">=") || skip("->") ||
           (rest().starts_with(">>(") && skip(">>"));
  }

  /// Within other brackets, `<` and `>` may be comparisons, so they count only outside them.
  void skip_group() noexcept {
    std::size_t angles = 0, others = 0;
    do {
      if (others == 0 && (skip_operator(false) || skip_comparison())) continue;
      const char c = text_[at_++];
      if (c == '(' || c == '[' || c == '{') ++others;
      if ((c == ')' || c == ']' || c == '}') && others > 0) --others;
      if (c == '<' && others == 0) ++angles;
      if (c == '>' && others == 0 && angles > 0) --angles;
    } while (at_ < text_.size() && angles + others > 0);
  }

  std::string_view text_;
  std::size_t at_ = 0, start_ = 0, base_ = 0, base_end_ = std::string_view::npos;
};

/// Without what LTO and cloning add. Suffixes such as `.cold` and `.resume` stay, since they name other code.
inline std::string stem_of(std::string_view symbol) {
  std::string_view rest = symbol;
  std::string stem(take_until(rest, '.'));
  while (!rest.empty()) {
    const std::string_view part = take_until(rest, '.');
    const bool is_noise =
        part.find_first_not_of("0123456789") == std::string_view::npos || is_clone_word(part, ignored_by::matching);
    if (!is_noise) stem.append(".").append(part);
  }
  return stem;
}

/// The demangled symbol, or the symbol as it is. A suffix such as `.cold` is kept.
inline std::string readable_name(std::string_view symbol, const demangler& demangle) {
  const std::size_t dot = std::min(symbol.find('.'), symbol.size());
  const std::string readable = demangle ? demangle(symbol.substr(0, dot)) : std::string();
  return readable.empty() ? std::string(symbol) : concat({readable, symbol.substr(dot)});
}

/// The namespaces, classes and enclosing functions that a demangled function is declared in: `a::b<int>` for
/// `void a::b<int>::operator< <c::d>(c::d) const`. It is empty at global scope.
inline std::string_view namespace_of(std::string_view demangled) noexcept { return name_parser(demangled).scope(); }

}  // namespace profcore::inline v1::detail::match
