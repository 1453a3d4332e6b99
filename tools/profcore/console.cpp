#include "console.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdarg>
#include <cstdio>

namespace cli {
namespace {

using steady = std::chrono::steady_clock;
steady::time_point next_progress_time = steady::now() + std::chrono::milliseconds(500);
bool progress_is_drawn = false;

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-copy-constructor-throws): it is caught by reference.
void fail(const profcore::diagnostic& error) { throw error; }
void fail(std::string message) { fail({profcore::errc::invalid_argument, std::move(message)}); }

void note(std::string_view line) {
  clear_progress();
  const std::string whole = std::string(line) + "\n";
  std::fwrite(whole.data(), 1, whole.size(), stderr);
}

void print_error(const profcore::diagnostic& error) { note("error: " + error.text()); }
void warn(const profcore::diagnostic& warning) { note("warning: " + warning.text()); }

void keep_binary_off_terminal(const std::string& output) {
  if (output == "-" && isatty(1) != 0)
    fail("the profile is binary, and standard output is a terminal; pass -o FILE or --text");
}

profcore::read_options read_options() { return {.on_warning = warn}; }

void show_progress(std::string_view unit, std::uint64_t done, std::uint64_t total) {
  static const bool is_terminal = isatty(2) != 0;
  if (!is_terminal || steady::now() < next_progress_time) return;
  next_progress_time = steady::now() + std::chrono::milliseconds(100);
  std::string line = std::string(1, '\r').append(std::to_string(done));
  if (total != 0) line.append(" of ").append(std::to_string(total));
  line.append(" ").append(unit).append("\033[K");
  std::fputs(line.c_str(), stderr);
  progress_is_drawn = true;
}

void clear_progress() {
  if (std::exchange(progress_is_drawn, false)) std::fputs("\r\033[K", stderr);
}

printer::printer(const std::string& path) : sink_(check(profcore::file_sink::create(path))) {}

printer& printer::operator<<(std::string_view text) {
  pending_ += text;
  if (pending_.size() > 65536) flush();
  return *this;
}

void printer::format(const char* pattern, ...) {
  std::va_list values, again;
  va_start(values, pattern);
  va_copy(again, values);
  std::string text(static_cast<std::size_t>(std::vsnprintf(nullptr, 0, pattern, values)), '\0');
  std::vsnprintf(text.data(), text.size() + 1, pattern, again);
  va_end(again);
  va_end(values);
  *this << text;
}

void printer::commit() {
  flush();
  check(sink_.commit());
}

void printer::flush() {
  clear_progress();
  check(sink_.write(profcore::as_bytes(pending_)));
  pending_.clear();
}

}  // namespace cli
