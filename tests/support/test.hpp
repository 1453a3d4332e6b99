#pragma once

#include <doctest/doctest.h>

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "support/policies.hpp"

namespace support {

/// The path of a file under tests/fixtures.
std::string fixture(std::string_view name);
std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view content);
/// Every file under `directory` whose name ends in `suffix`, sorted.
std::vector<std::string> files_under(const std::string& directory, std::string_view suffix = {});
std::string to_utf16(std::string_view ascii);
/// `text` as editors and Windows save it: byte-order mark, CRLF, trailing spaces, no final newline, UTF-16.
std::vector<std::string> saved_variants(std::string_view text);

class scratch_directory {
 public:
  scratch_directory();
  scratch_directory(const scratch_directory&) = delete;
  scratch_directory& operator=(const scratch_directory&) = delete;
  ~scratch_directory();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

[[noreturn]] void fail_test(const std::string& message);

/// The value of a result. An error ends the test, with its text.
template <class T>
T must(profcore::result<T> outcome) {
  if (!outcome) fail_test(std::move(outcome).error().text());
  return *std::move(outcome);
}
inline void must(const profcore::result<void>& outcome) {
  if (!outcome) fail_test(outcome.error().text());
}

/// The error of a result. A success ends the test.
template <class T>
profcore::diagnostic must_fail(const profcore::result<T>& outcome) {
  if (outcome) fail_test("expected an error");
  return outcome.error();
}

/// Checks that the error's text holds `part`, and shows the text if not.
void check_mentions(const profcore::diagnostic& error, std::string_view part);

}  // namespace support
