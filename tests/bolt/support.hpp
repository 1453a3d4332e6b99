#pragma once

#include <string>

#include "profcore/bolt.hpp"
#include "support/test.hpp"

namespace bolt_test {

namespace bolt = profcore::bolt;
using profcore::errc;
using support::must, support::must_fail;

inline profcore::result<bolt::profile> parse(std::string_view text, const profcore::read_options& options = {}) {
  return bolt::read(profcore::memory_stream(text, "in"), options);
}

inline std::string text_of(const bolt::profile& written, const bolt::write_options& options = {}) {
  profcore::memory_sink out;
  must(bolt::write(written, out, options));
  return out.text();
}

inline std::string fixture_text(const std::string& name) {
  return support::read_file(support::fixture("bolt/" + name));
}

/// A YAML profile with these lines under `functions`.
inline std::string yaml_with(std::string_view functions) {
  return "---\nheader:\n  profile-version: 1\n  binary-name: a\n  profile-flags: [ lbr ]\nfunctions:\n" +
         std::string(functions) + "...\n";
}

inline void check_refused(std::string_view text, errc code, std::uint64_t line, std::string_view cause) {
  INFO(std::string(text));
  const profcore::diagnostic error = must_fail(parse(text));
  support::check_mentions(error, cause);
  CHECK(error.code() == code);
  CHECK(error.file() == "in");
  CHECK(error.where().line == line);
}

}  // namespace bolt_test
