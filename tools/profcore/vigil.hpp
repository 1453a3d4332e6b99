#pragma once

#include <chrono>
#include <csignal>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "programs.hpp"

namespace cli {

/// Waits between passes, until a signal comes or the command ends.
class vigil {
 public:
#if defined(_WIN32)
  explicit vigil(const std::vector<std::string>&) {}
  bool has_ended() { return true; }
#else
  explicit vigil(std::vector<std::string> command) {
    struct sigaction action = {};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = [](int number, siginfo_t* from, void*) {
      is_signalled = 1;
      // A terminal has sent its signal to the command too.
      if (from->si_code == SI_USER) to_pass_on = number;
    };
    for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
    if (command.empty()) return;
    std::vector<char*> words;
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    sigset_t ignored_by_us;
    sigemptyset(&ignored_by_us), sigaddset(&ignored_by_us, SIGPIPE), sigaddset(&ignored_by_us, SIGXFSZ);
    posix_spawnattr_t settings;
    posix_spawnattr_init(&settings);
    posix_spawnattr_setsigdefault(&settings, &ignored_by_us);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGDEF);
    const int cause = posix_spawnp(&child_, words[0], nullptr, &settings, words.data(), environ);
    posix_spawnattr_destroy(&settings);
    if (cause != 0) fail({profcore::errc::io, std::string("cannot run: ") + std::strerror(cause), {}, command[0]});
  }

  bool has_ended() {
    if (child_ == 0) return is_signalled != 0;
    if (to_pass_on != 0) kill(child_, to_pass_on);
    to_pass_on = 0;
    int how = 0;
    if (waitpid(child_, &how, WNOHANG) == 0) return false;
    status = WIFSIGNALED(how) ? 128 + WTERMSIG(how) : WEXITSTATUS(how);
    return true;
  }
#endif

  /// False if it ended within that time.
  bool wait(std::chrono::steady_clock::duration time) {
    for (const auto end = std::chrono::steady_clock::now() + time; !has_ended();) {
      if (std::chrono::steady_clock::now() >= end) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return false;
  }

  int status = 0;

 private:
#if !defined(_WIN32)
  static inline volatile std::sig_atomic_t is_signalled = 0, to_pass_on = 0;
  pid_t child_ = 0;
#endif
};

}  // namespace cli
