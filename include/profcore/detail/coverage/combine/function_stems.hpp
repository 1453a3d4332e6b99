#pragma once

// GCC's notes and tracefiles list each instantiation as a function. What their names share tells which are of one
// function of the source.

#include <cstdint>
#include <string_view>

#include "profcore/detail/base/hash.hpp"
#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/coverage/declarations.hpp"
#include "profcore/detail/match/demangle/rust_names.hpp"

namespace profcore::inline v1::coverage::detail {

inline constexpr std::uint64_t stem_seed = 0xbe5466cf34e90c6c;

/// Hashes an Itanium symbol without its template arguments. Demangling each name would take longer than all the
/// rest of reading GCC's notes. A symbol that it misreads only stays a function of its own.
template <class = void>
class mangled_stem {
 public:
  /// `symbol` is what follows `_Z`. Parameters count only outside templates, where they tell overloads apart.
  static std::uint64_t of(std::string_view symbol) noexcept {
    mangled_stem scan(symbol.substr(0, symbol.find('.', symbol.rfind('E') + 1)));
    scan.take_name(0);
    // The friends of a class template are no templates, but their parameters have its arguments.
    for (const bool has_overloads = !scan.is_template_; has_overloads && !scan.rest_.empty();) {
      const char c = scan.peek();
      is_digit(c) || c == 'I' || c == 'S' ? scan.take_component(0) : scan.mix(scan.take(1));
    }
    return scan.hash_;
  }

 private:
  static constexpr unsigned deepest = 200;

  /// What a letter means depends on this. In a name `L` marks internal linkage, and elsewhere it starts a literal.
  enum context : std::uint8_t { types, name, expression };

  explicit mangled_stem(std::string_view symbol) noexcept : rest_(symbol) {}

  /// `E` at the end, which closes whatever is open.
  char peek(std::size_t ahead = 0) const noexcept { return ahead < rest_.size() ? rest_[ahead] : 'E'; }
  std::string_view take(std::size_t size) noexcept {
    size = std::min(size, rest_.size());
    return std::exchange(rest_, {rest_.data() + size, rest_.size() - size}).substr(0, size);
  }
  std::string_view take_through(char last) noexcept { return take(std::min(rest_.find(last), rest_.size()) + 1); }
  std::string_view take_identifier() noexcept {
    std::size_t size = 0;
    while (is_digit(peek()) && size <= rest_.size()) size = size * 10 + digit_value(take(1)[0]);
    return take(size);
  }
  void mix(std::string_view text) noexcept { hash_ = hash_text(hash_ | 1, text); }

  void take_name(unsigned depth) noexcept {
    if (peek() == 'Z' && depth < deepest) {
      take(1);
      take_name(depth + 1);
      skip_list(depth, types);
      return take_name(depth + 1);
    }
    if (peek() == 'N') {
      for (take(1); peek() != 'E';) take_component(depth);
      return void(take(1));
    }
    while (peek() == 'S' || peek() == 'L') take_component(depth);
    do take_component(depth);
    while (peek() == 'B' || peek() == 'I');
  }

  void take_component(unsigned depth) noexcept {
    const char c = peek(), next = peek(1);
    if (is_digit(c)) {
      // Rust ends a name with a hash of its arguments.
      const std::string_view word = take_identifier();
      if (word.size() != 17 || word[0] != 'h' || rest_ != "E") mix(word);
    } else if (c == 'I' || c == 'T' || (c == 'S' && next != 't')) {
      is_template_ = is_template_ || c == 'I';
      skip_item(depth, name);
    } else if (c == 'U') {
      // A lambda is known by its number, which follows its parameters.
      if (take(2) == "Ul") skip_list(depth, types);
      mix(take_through('_'));
    } else if (c == 'C' || c == 'D') {
      // A constructor or destructor has several symbols.
      mix(take(2).substr(0, 1));
      if (next == 'I') take(1), skip_item(depth, types);
    } else if (c == 'B') {
      take(1), take_identifier();
    } else if (c == 'S' || (c >= 'a' && c <= 'z')) {
      mix(take(2));
      if (c == 'c' && next == 'v') {
        while (std::string_view("KPRO").find(peek()) != std::string_view::npos) take(1);
        skip_item(depth, types);
      }
    } else {
      mix(take(1));
    }
  }

  void skip_list(unsigned depth, context within) noexcept {
    if (depth >= deepest) rest_ = {};
    while (peek() != 'E') skip_item(depth + 1, within);
    take(1);
  }

  void skip_item(unsigned depth, context within) noexcept {
    const char c = peek(), next = peek(1);
    if (is_digit(c)) return void(take_identifier());
    take(1);
    const bool is_numbered = next == '_' || is_digit(next);
    switch (c) {
      case 'N':
      case 'I':
      case 'J':
      case 'F':
      case 'X':
        return skip_list(depth, c == 'N' ? name : c == 'X' ? expression : types);
      case 'Z':
        if (next == 'L') take(1);
        skip_list(depth, types);
        if (peek() == 'L') take(1);
        skip_item(depth + 1, name);
        // A number tells local namesakes apart.
        return void(take(peek() == '_' && is_digit(peek(1)) ? 2 : 0));
      case 'L':
        if (within == name || depth >= deepest) return;
        if (next == '_') return take(2), skip_list(depth, name);
        if (next == 'S' && peek(1) == 't') take(2);
        skip_item(depth + 1, types);
        return void(take_through('E'));
      case 'S':
        return void(next >= 'a' ? take(1) : take_through('_'));
      case 'T':
      case 'A':
        return void(is_numbered ? take_through('_') : take(c == 'T' ? 1 : 0));
      case 'U':
        if (next == 'l') take(1), skip_list(depth, types);
        return void(next == 'l' || next == 't' ? take_through('_') : take(0));
      case 'C':
        return void(take(is_digit(next) ? 1 : 0));
      case 'D':
        take(1);
        if (next == 'T' || next == 't' || next == 'O') return skip_list(depth, expression);
        return void(next == 'v' || next == 'F' ? take_through('_') : take(0));
      default:
        if (within != expression) return;
        // A parameter has a number, and a call or a list in braces ends with `E`.
        if (c == 'f' && next == 'p') take_through('_');
        if (next == 'l' && (c == 'c' || c == 't' || c == 'i')) take(1), skip_list(depth, expression);
    }
  }

  std::string_view rest_;
  std::uint64_t hash_ = stem_seed;
  bool is_template_ = false;
};

/// The same for a name that is spelled out, with its arguments in angle brackets.
template <class = void>
std::uint64_t spelled_stem(std::string_view name) noexcept {
  std::uint64_t hash = stem_seed, before_parameters = hash;
  std::size_t depth = 0, brackets = 0;
  bool is_template = false;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    const std::string_view before = name.substr(0, i);
    const bool opens = c == '<' && i != 0 && !before.ends_with("operator") && !before.ends_with("operator<");
    is_template = is_template || opens;
    if (opens || depth != 0) {
      depth = opens ? depth + 1 : c == '>' ? depth - 1 : depth;
      continue;
    }
    // A template's name starts with its type, which depends on its arguments.
    if (c == ' ' && brackets == 0 && name.find('(', i) != name.npos && name.find('<', i) != name.npos &&
        !before.ends_with("operator") && !before.ends_with(')')) {
      hash = stem_seed;
      continue;
    }
    if (c == '(' && brackets++ == 0) before_parameters = hash;
    if (c == ')' && brackets != 0) --brackets;
    if (brackets == 0 || !is_template) hash = hash_words(stem_seed, hash, static_cast<unsigned char>(c));
  }
  return is_template && name.find('(') != name.npos ? before_parameters : hash;
}

/// A hash that the instantiations of a function share, whichever compiler named them.
template <class = void>
std::uint64_t stem_of(std::string_view name) {
  name = local_name::split_either(name).name;
  if (name.starts_with("_Z")) return mangled_stem<>::of(name.substr(2));
  const std::string readable = name.starts_with("_R") ? match::demangle_rust(name) : std::string();
  return spelled_stem(readable.empty() ? name : readable);
}

}  // namespace profcore::inline v1::coverage::detail
