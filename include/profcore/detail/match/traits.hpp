#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/match/demangle/rust_names.hpp"
#include "profcore/detail/match/name.hpp"
#include "profcore/detail/match/pairing.hpp"

namespace profcore::inline v1::detail::match {

/// The identifiers and numbers of a name. Digits are dropped before `::`, where they are mostly a version.
template <class Visit>
void for_each_word(std::string_view text, Visit visit) {
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    for (end = at; end < text.size() && is_identifier_part(text[end]);) ++end;
    const bool is_scope = text.substr(end).starts_with("::");
    std::string word;
    for (const char c : text.substr(at, end - at)) {
      if (!is_scope || (!is_digit(c) && c != '_')) word += c;
    }
    if (!word.empty() && is_digit(word[0])) word.erase(word.find_last_not_of("ul") + 1);
    if (end < text.size() && (text[end] == '*' || text[end] == '&')) word += text[end];
    if (!word.empty()) visit(word, at);
  }
}

/// The identifiers of a mangled name that the demangler refused, as a qualified name with parameters.
inline std::string spell_out(std::string_view symbol) {
  std::string out;
  bool is_in_name = true;
  for (std::size_t at = 2; at < symbol.size();) {
    std::size_t size = 0;
    for (; at < symbol.size() && is_digit(symbol[at]) && size < symbol.size(); ++at)
      size = size * 10 + digit_value(symbol[at]);
    if (size != 0) out.append(out.empty() ? "" : is_in_name ? "::" : " ").append(symbol.substr(at, size));
    if (size == 0 && at < symbol.size() && !out.empty())
      out.append(std::exchange(is_in_name, false) ? "(" : " ") += symbol[at];
    at += std::max<std::size_t>(size, 1);
  }
  return out;
}

/// What a function is compared by.
template <class = void>
struct traits {
  traits() = default;

  traits(const build<>& side, std::uint32_t index, const demangler& demangle) {
    std::string text = demangle_rust(side[index].bare_name());
    if (text.empty()) text = readable_name(stem_of(side[index].bare_name()), demangle);
    if (text.starts_with("_Z")) text = spell_out(text);
    read_name(text);
    if (side.parts_of) blocks = side.parts_of(index);
    make_set(blocks);
  }

  std::string base;
  std::uint64_t whole_name = 0;  ///< Equal for names that differ only in the versions of their namespaces.
  key_set scope, words, blocks;
  double word_weight = 0, block_weight = 0;

 private:
  void read_name(std::string_view text) {
    const name_parser parts(text);
    base = parts.base().starts_with('<') ? name_parser(parts.scope()).base() : parts.base();
    std::uint64_t previous = 0;
    for_each_word(text, [&](std::string_view word, std::size_t) {
      const std::uint64_t key = mix(0, word);
      words.push_back(key);
      words.push_back(mix(std::exchange(previous, key), key));
      whole_name = mix(whole_name, key);
    });
    whole_name = mix(whole_name, base);
    std::size_t depth = 0, scanned = 0;
    for_each_word(parts.scope(), [&](std::string_view word, std::size_t at) {
      for (; scanned < at; ++scanned) {
        const char c = parts.scope()[scanned];
        if (c == '<' || c == '(') ++depth;
        if ((c == '>' || c == ')') && depth > 0) --depth;
      }
      if (depth == 0) scope.push_back(mix(0, word));
    });
    make_set(words);
    make_set(scope);
  }
};

}  // namespace profcore::inline v1::detail::match
