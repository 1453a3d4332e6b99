#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "profcore/common.hpp"

namespace cli {

/// Ends the command with `error: ...` and exit status 1.
[[noreturn]] void fail(const profcore::diagnostic& error);
[[noreturn]] void fail(std::string message);

template <class T>
T check(profcore::result<T> outcome) {
  if (!outcome) fail(std::move(outcome).error());
  if constexpr (!std::is_void_v<T>) return *std::move(outcome);
}

/// These print to standard error, which keeps standard output for data.
void print_error(const profcore::diagnostic& error);
void warn(const profcore::diagnostic& warning);
void note(std::string_view line);

/// Fails if `output` is standard output and that is a terminal.
void keep_binary_off_terminal(const std::string& output);

/// Options whose warnings are printed.
profcore::read_options read_options();

/// Draws progress on standard error if that is a terminal and the work has run for half a second.
/// A `total` of 0 means unknown. Any other message erases it.
void show_progress(std::string_view unit, std::uint64_t done, std::uint64_t total);
void clear_progress();

/// Text for a file, or for `-`, standard output. A file is replaced at `commit()`.
class printer {
 public:
  explicit printer(const std::string& path = "-");

  printer& operator<<(std::string_view text);
  printer& operator<<(std::unsigned_integral auto number) { return *this << std::to_string(number); }
  printer& operator<<(char) = delete;
  [[gnu::format(printf, 2, 3)]] void format(const char* pattern, ...);
  void commit();

 private:
  void flush();

  profcore::file_sink sink_;
  std::string pending_;
};

}  // namespace cli
