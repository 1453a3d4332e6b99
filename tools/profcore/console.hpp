#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "profcore/common.hpp"
#include "progress.hpp"

namespace cli {

/// Ends the command with `error: ...` and exit status 1.
[[noreturn]] void fail(const profcore::diagnostic& error);
[[noreturn]] void fail(std::string message);

/// `what`, with more text after its message.
profcore::diagnostic with_note(const profcore::diagnostic& what, std::string_view note);

/// An error, and lines that follow it to say what to do.
struct advised_error {
  profcore::diagnostic error;
  std::string advice;
};

/// Ends the command with the status of a program that it ran.
struct passed_on_status {
  int status;
  int signal = 0;  ///< That was sent to us, and led to it.
};

/// The error that ends `step`, if one does.
std::optional<profcore::diagnostic> error_of(const std::function<void()>& step);

template <class T>
T check(profcore::result<T> outcome) {
  if (!outcome) fail(std::move(outcome).error());
  if constexpr (!std::is_void_v<T>) return *std::move(outcome);
}

/// Called by the name of one of LLVM's tools, the command prints what that tool prints, and no more.
void borrow_llvm_name();
bool is_own_name();

/// From now on, the first warning ends the command as an error.
void treat_warnings_as_errors();

/// All of standard error goes through these, which make it `printable`. `note` prints exactly one line.
void print_error(const profcore::diagnostic& error);
void warn(const profcore::diagnostic& warning);
void note(std::string_view line);

/// Fails if `output` is standard output and that is a terminal.
void keep_binary_off_terminal(const std::string& output, const std::string& text_flag = "--text");

/// Options whose warnings are printed.
profcore::read_options read_options();

/// Text for a file, or for `-`, standard output. A file is replaced at `commit()`. On a terminal it is made
/// `printable`.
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
