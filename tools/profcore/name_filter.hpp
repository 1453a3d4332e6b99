#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

// std::regex recurses once a character, which long mangled names can overflow, so it is only the fallback.
#if defined(_WIN32)
#include <regex>
#else
#include <regex.h>
#endif

#include "arguments.hpp"
#include "console.hpp"

namespace cli {

using name_test = std::function<bool(std::string_view)>;

/// Whether a name holds a match of the POSIX extended regular expression.
inline name_test name_matches(const std::string& pattern) {
#if defined(_WIN32)
  try {
    return [compiled = std::regex(pattern, std::regex::extended)](std::string_view name) {
      return std::regex_search(name.begin(), name.end(), compiled);
    };
  } catch (const std::regex_error&) {
    fail("'" + pattern + "' is not a valid regular expression");
  }
#else
  auto parsed = std::make_unique<regex_t>();
  if (regcomp(parsed.get(), pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    fail("'" + pattern + "' is not a valid regular expression");
  const std::shared_ptr<regex_t> compiled(parsed.release(), [](regex_t* dead) {
    regfree(dead);
    delete dead;
  });
  return [compiled](std::string_view name) {
    return regexec(compiled.get(), std::string(name).c_str(), 0, nullptr, 0) == 0;
  };
#endif
}

/// The test of merge's `--function` and `--no-function`; empty if neither was given.
inline name_test name_filter_from(const arguments& args) {
  const auto from = [&](std::string_view name) {
    return args.text(name).empty() ? name_test() : name_matches(args.text(name));
  };
  const name_test kept = from("function"), dropped = from("no-function");
  if (!kept && !dropped) return {};
  return [kept, dropped](std::string_view name) { return (!kept || kept(name)) && !(dropped && dropped(name)); };
}

}  // namespace cli
