#pragma once

// Patterns for paths. The standard library has none, and POSIX's `fnmatch` lacks `**` and braces.

#include <algorithm>
#include <bitset>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/source_paths.hpp"

namespace profcore::inline v1::coverage::detail {

/// Whether the pattern takes all of a text. Only the last star is ever tried again, so the time is at most the
/// product of the two lengths.
template <class Step, class Text>
bool matches_steps(const std::vector<Step>& pattern, const Text& text) {
  std::size_t step = 0, star = pattern.size(), resume = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (step < pattern.size() && pattern[step].is_star) {
      star = step++, resume = at;
    } else if (step < pattern.size() && pattern[step].takes(text[at])) {
      ++step, ++at;
    } else if (star != pattern.size()) {
      step = star + 1, at = ++resume;
    } else {
      return false;
    }
  }
  while (step < pattern.size() && pattern[step].is_star) ++step;
  return step == pattern.size();
}

/// A pattern without braces. It matches a path if it matches that or one of its directories.
template <class = void>
class glob {
 public:
  explicit glob(std::string_view text) {
    while (!text.empty()) {
      const std::string_view name = take_until(text, '/');
      if (!name.empty()) names_.push_back({name == "**", steps_of(name)});
    }
    names_.push_back({true, {}});
  }

  bool matches(std::string_view path) const {
    std::vector<std::string_view> names;
    for (std::size_t end = 0; !path.empty(); path.remove_prefix(std::min(end + 1, path.size()))) {
      end = std::min(path.find_first_of("/\\"), path.size());
      if (end != 0) names.push_back(path.substr(0, end));
    }
    return matches_steps(names_, names);
  }

 private:
  struct byte_step {
    bool is_star = false;
    std::bitset<256> bytes = {};

    bool takes(char c) const { return bytes[static_cast<unsigned char>(c)]; }
  };
  struct name_step {
    bool is_star = false;
    std::vector<byte_step> steps;

    bool takes(std::string_view name) const { return matches_steps(steps, name); }
  };

  static std::vector<byte_step> steps_of(std::string_view name) {
    std::vector<byte_step> steps;
    for (std::size_t i = 0; i < name.size(); ++i) {
      byte_step& step = steps.emplace_back(byte_step{name[i] == '*'});
      const bool is_negated = name.substr(i).starts_with("[!") || name.substr(i).starts_with("[^");
      const std::size_t first = i + (is_negated ? 2 : 1);
      const std::size_t end = name[i] == '[' ? name.find(']', first + 1) : std::string_view::npos;
      if (end != std::string_view::npos) {
        step.bytes = set_of(name.substr(first, end - first));
        if (is_negated) step.bytes.flip();
        i = end;
      } else if (name[i] == '?') {
        step.bytes.set();
      } else {
        step.bytes[static_cast<unsigned char>(name[i])] = true;
      }
    }
    return steps;
  }

  static std::bitset<256> set_of(std::string_view listed) {
    std::bitset<256> bytes;
    for (std::size_t i = 0; i < listed.size(); ++i) {
      const std::size_t first = static_cast<unsigned char>(listed[i]);
      if (i + 2 < listed.size() && listed[i + 1] == '-') i += 2;
      for (std::size_t c = first; c <= static_cast<unsigned char>(listed[i]); ++c) bytes[c] = true;
    }
    return bytes;
  }

  std::vector<name_step> names_;
};

/// `*.{c,h}` gives `*.c` and `*.h`.
template <class = void>
PROFCORE_DETAIL_COLD result<std::vector<std::string>> without_braces(const std::string& pattern) {
  constexpr std::size_t most = 1024, longest = 4096;
  if (pattern.empty()) return fail(errc::invalid_argument, {"a glob is empty"});
  std::vector<std::string> plain, waiting = {pattern};
  for (std::size_t made = 0; !waiting.empty(); ++made) {
    if (made > most || pattern.size() > longest) {
      return fail(errc::limit_exceeded,
                  {"the glob ", quoted{pattern}, " has more than ", most, " alternatives or ", longest, " bytes"});
    }
    const std::string next = std::move(waiting.back());
    waiting.pop_back();
    const std::size_t open = next.rfind('{'), close = open == std::string::npos ? open : next.find('}', open);
    if (close == std::string::npos) {
      plain.push_back(next);
      continue;
    }
    const std::string choices = next.substr(open + 1, close - open - 1) + ",";
    for (std::string_view rest = choices; !rest.empty();)
      waiting.push_back(concat({next.substr(0, open), take_until(rest, ','), next.substr(close + 1)}));
  }
  return plain;
}

}  // namespace profcore::inline v1::coverage::detail
