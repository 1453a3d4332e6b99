#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/common.hpp"

namespace cli {

/// While one exists, a thread reports how far the work has got, so that a step that reads nothing still shows its
/// time. It draws on standard error if that is a terminal. With `for_log` it prints lines, wherever that leads.
class progress_display {
 public:
  explicit progress_display(bool for_log);
  progress_display(const progress_display&) = delete;
  progress_display& operator=(const progress_display&) = delete;
  ~progress_display();
};

/// Whether anyone sees what the functions below are told. Each may be called from any thread.
bool is_progress_shown();
/// Such as `3 of 10 files merged`. A `total` of 0 means unknown.
void show_progress(std::string_view unit, std::uint64_t done, std::uint64_t total);
/// Adds the size of the file at `path` to the bytes that will be read.
void expect_input(const std::string& path);
void count_bytes_read(std::uint64_t bytes);
/// Opens a file, or fails. Reading it counts as progress.
profcore::file_stream open_input(const std::string& path);

/// Ends the drawing for good, since another program writes to the terminal from now on. Lines for a log go on.
void leave_terminal_to_command();
/// Erases the drawing before other text takes its place.
void clear_progress();
/// Writes to standard error, in place of the drawing.
void write_error_stream(std::string_view text);

}  // namespace cli
