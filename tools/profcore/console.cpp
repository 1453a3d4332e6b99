#include "console.hpp"

#include <unistd.h>

#include <cstdarg>
#include <cstdio>

#include "remedies.hpp"

namespace cli {
namespace {

bool has_borrowed_name = false, warnings_are_errors = false;

/// Some messages go on in indented lines. Any other line break comes from a name.
void print_diagnostic(std::string_view level, const profcore::diagnostic& of_library) {
  const profcore::diagnostic what = of_library.respelled(flag_for);
  const std::string located = profcore::diagnostic(what.code(), "", what.where(), what.file()).text();
  std::string text = std::string(level) + profcore::printable(located);
  std::string_view message = what.message();
  for (std::size_t end = 0; (end = message.find("\n  ")) != std::string_view::npos;
       message.remove_prefix(end + 1)) {
    text.append(profcore::printable(message.substr(0, end))).append("\n");
  }
  write_error_stream(text.append(profcore::printable(message)).append("\n"));
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-copy-constructor-throws): it is caught by reference.
void fail(const profcore::diagnostic& error) { throw error; }
void fail(std::string message) { fail({profcore::errc::invalid_argument, std::move(message)}); }

profcore::diagnostic with_note(const profcore::diagnostic& what, std::string_view note) {
  return {what.code(), what.message() + std::string(note), what.where(), what.file(), what.remedies()};
}

std::optional<profcore::diagnostic> error_of(const std::function<void()>& step) {
  try {
    step();
    return std::nullopt;
  } catch (const profcore::diagnostic& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return profcore::diagnostic(profcore::errc::limit_exceeded, "out of memory");
  }
}

void borrow_llvm_name() { has_borrowed_name = true; }
bool is_own_name() { return !has_borrowed_name; }
void treat_warnings_as_errors() { warnings_are_errors = true; }

void note(std::string_view line) { write_error_stream(profcore::printable(line) + "\n"); }
void print_error(const profcore::diagnostic& error) { print_diagnostic("error: ", error); }

void warn(const profcore::diagnostic& warning) {
  if (warnings_are_errors) fail(with_note(warning, " [--warnings-as-errors]"));
  print_diagnostic("warning: ", warning);
}

void keep_binary_off_terminal(const std::string& output, const std::string& text_flag) {
  if (output == "-" && isatty(1) != 0)
    fail("the profile is binary, and standard output is a terminal; pass -o FILE or " + text_flag);
}

profcore::read_options read_options() { return {.on_warning = warn}; }

printer::printer(const std::string& path) : sink_(check(profcore::file_sink::create(path, warn))) {}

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
