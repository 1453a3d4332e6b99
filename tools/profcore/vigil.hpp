#pragma once

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "programs.hpp"

namespace cli {

/// Waits between passes, until the command ends, or without one until a signal comes. While it exists, signals are
/// passed on to the command, and don't end this process.
class vigil {
 public:
  vigil(const vigil&) = delete;
  vigil& operator=(const vigil&) = delete;

#if defined(_WIN32)
  vigil() = default;
  void start(const std::vector<std::string>&, bool = false) {}
  bool has_ended() { return true; }
#else
  vigil() {
    struct sigaction action = {};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = [](int number, siginfo_t* from, void*) {
      if (number != SIGUSR1 && number != SIGUSR2) last_signal = number;
      // A terminal has sent its signal to the command too.
      if (from->si_code == SI_USER || from->si_code == SI_QUEUE || number == SIGHUP) to_pass_on |= 1U << number;
    };
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
      struct sigaction& before = earlier_[number];
      sigaction(number, nullptr, &before);
      // Under nohup it stays ignored. A shell ignores SIGINT for every job in the background, so that does not.
      if (before.sa_handler != SIG_IGN || number == SIGINT) sigaction(number, &action, nullptr);
    }
  }
  ~vigil() {
    for (const auto& [number, before] : earlier_) sigaction(number, &before, nullptr);
  }

  void start(std::vector<std::string> command, bool diverts_output = false) {
    sigset_t ignored_by_us;
    sigemptyset(&ignored_by_us), sigaddset(&ignored_by_us, SIGPIPE), sigaddset(&ignored_by_us, SIGXFSZ);
    posix_spawnattr_t settings;
    posix_spawnattr_init(&settings);
    posix_spawnattr_setsigdefault(&settings, &ignored_by_us);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (diverts_output) posix_spawn_file_actions_adddup2(&actions, 2, 1);
    const int cause =
        posix_spawnp(&child_, command[0].c_str(), &actions, &settings, pointers_to(command).data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&settings);
    if (cause != 0) fail({profcore::errc::io, std::string("cannot run: ") + std::strerror(cause), {}, command[0]});
  }

  bool has_ended() {
    if (child_ == 0) return last_signal != 0;
    const unsigned pending = to_pass_on.exchange(0);
    for (const auto& [number, before] : earlier_) {
      if ((pending >> number & 1) != 0) kill(child_, number);
    }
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

  /// The last signal that asked us to stop since the call before, or 0.
  static int take_signal() { return last_signal.exchange(0); }

  int status = 0;

 private:
  static inline std::atomic<int> last_signal = 0;
#if !defined(_WIN32)
  static inline std::atomic<unsigned> to_pass_on = 0;  // A bit for each.
  std::map<int, struct sigaction> earlier_;
  pid_t child_ = 0;
#endif
};

}  // namespace cli
