#pragma once

// Instrumented processes that outlive the tests. A script that stops its server seldom waits for it.
#if !defined(_WIN32)

#include <chrono>
#include <csignal>
#include <cstdint>
#include <set>
#include <string>
#include <thread>

#include "profcore/detail/coverage/run/layout.hpp"

namespace profcore::inline v1::coverage::detail::run {

template <class = void>
bool is_running(std::uint64_t process) {
  if (::kill(static_cast<pid_t>(process), 0) != 0) return false;
  // Where nothing reaps orphans, as in some containers, an ended one keeps its id.
  const result<std::string> state = text_of(concat({"/proc/", process, "/stat"}));
  return !state || state->find(") Z ") == std::string::npos;
}

template <class = void>
bool holds_text(const std::string& path, std::string_view text) {
  const result<mapped_file> file = mapped_file::open(path);
  return file && as_text(file->bytes()).find(text) != std::string_view::npos;
}

/// GCC's runtime leaves no trace until the end, so only Linux's `/proc` shows who has it and will write here.
template <class = void>
bool will_write_data(const std::string& process, const std::string& directory) {
  if (!holds_text(process + "/environ", concat({"GCOV_PREFIX=", directory, "/"}))) return false;
  const result<std::string> mappings = text_of(process + "/maps");
  for (std::string_view rest = mappings ? std::string_view(*mappings) : ""; !rest.empty();) {
    const std::string_view line = take_until(rest, '\n');
    if (line.find(" r-xp ") == std::string_view::npos || line.find('/') == std::string_view::npos) continue;
    const std::string code(line.substr(line.find('/')));
    if (os::status(code).is_regular && holds_text(code, "GCOV_PREFIX_STRIP")) return true;
  }
  return false;
}

template <class = void>
void wait_for_stragglers(const std::string& directory) {
  using namespace std::chrono_literals;
  std::set<std::uint64_t> processes;
  std::uint64_t id = 0;
  for (const std::string& each : entries_of("/proc")) {
    if (parse_number(base_name(each), id) && will_write_data(each, directory)) processes.insert(id);
  }
  for (const std::string& place : places_of(directory)) {
    for (const std::string& each : entries_of(place + "/llvm")) {
      if (parse_number(base_name(each), id)) processes.insert(id);
    }
  }
  const auto end = std::chrono::steady_clock::now() + 2s;
  for (const std::uint64_t each : processes) {
    while (is_running(each) && std::chrono::steady_clock::now() < end) std::this_thread::sleep_for(10ms);
  }
}

}  // namespace profcore::inline v1::coverage::detail::run

#endif
