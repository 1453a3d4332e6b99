#include "progress.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "console.hpp"

namespace cli {
namespace {

using std::chrono::milliseconds;
using steady = std::chrono::steady_clock;

struct {
  std::mutex guard;
  std::condition_variable wake;
  std::thread ticker;
  steady::time_point start;
  std::string step;
  std::atomic<std::uint64_t> bytes_read, bytes_expected;
  bool is_shown = false, is_for_log = false, is_drawn = false, has_ended = false, may_draw = true;
} progress;

// A message that can't be written has nowhere to be reported.
void put(std::string_view text) { static_cast<void>(profcore::pipe_sink(2).write(profcore::as_bytes(text))); }

void erase() {
  if (std::exchange(progress.is_drawn, false)) put("\r\033[K");
}

std::string mebibytes(std::uint64_t bytes) {
  return std::to_string(bytes >> 20).append(".").append(std::to_string((bytes % (1 << 20) * 10) >> 20));
}

void report() {
  if (!progress.is_for_log && !progress.may_draw) return;
  std::string line = progress.step.empty() ? "" : progress.step + ", ";
  if (const std::uint64_t done = progress.bytes_read; done != 0) {
    line += mebibytes(done);
    if (progress.bytes_expected >= done) line.append(" of ").append(mebibytes(progress.bytes_expected));
    line += " MiB read, ";
  }
  line.append(std::to_string((steady::now() - progress.start) / milliseconds(1000))).append(" s");
  put(progress.is_for_log ? "progress: " + line + "\n" : line + "\033[K\r");
  progress.is_drawn = !progress.is_for_log;
}

void tick() {
  const milliseconds interval(progress.is_for_log ? 5000 : 100);
  std::unique_lock held(progress.guard);
  for (milliseconds pause(progress.is_for_log ? 1000 : 500);
       !progress.wake.wait_for(held, pause, [] { return progress.has_ended; }); pause = interval) {
    report();
  }
}

}  // namespace

progress_display::progress_display(bool for_log) {
  progress.start = steady::now();
  progress.is_for_log = for_log;
  progress.is_shown = for_log || isatty(2) != 0;
  if (progress.is_shown) progress.ticker = std::thread(tick);
}

progress_display::~progress_display() {
  if (!progress.is_shown) return;
  {
    const std::scoped_lock held(progress.guard);
    progress.has_ended = true;
    progress.is_for_log ? report() : erase();
  }
  progress.wake.notify_one();
  progress.ticker.join();
}

bool is_progress_shown() { return progress.is_shown; }

void show_progress(std::string_view unit, std::uint64_t done, std::uint64_t total) {
  if (!progress.is_shown) return;
  const std::scoped_lock held(progress.guard);
  progress.step = std::to_string(done);
  if (total != 0) progress.step.append(" of ").append(std::to_string(total));
  progress.step.append(" ").append(unit);
}

void expect_input(const std::string& path) {
  struct stat status = {};
  if (progress.is_shown && stat(path.c_str(), &status) == 0)
    progress.bytes_expected += static_cast<std::uint64_t>(status.st_size);
}

void count_bytes_read(std::uint64_t bytes) { progress.bytes_read += bytes; }

profcore::file_stream open_input(const std::string& path) {
  profcore::file_stream in = check(profcore::file_stream::open(path));
  progress.bytes_expected += in.size().value_or(0);
  in.on_read(count_bytes_read);
  return in;
}

void leave_terminal_to_command() {
  const std::scoped_lock held(progress.guard);
  erase();
  progress.may_draw = false;
}

void clear_progress() { write_error_stream({}); }

void write_error_stream(std::string_view text) {
  const std::scoped_lock held(progress.guard);
  erase();
  put(text);
}

}  // namespace cli
