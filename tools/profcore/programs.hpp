#pragma once

// Running other programs.

#include <fcntl.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <random>
#include <string>
#include <vector>

#if defined(_WIN32)
#include <io.h>
#include <process.h>
#include <sys/stat.h>
#else
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "console.hpp"
#include "input_files.hpp"

namespace cli {

class scratch_directory {
 public:
  scratch_directory() {
    std::error_code error;
    fs::path parent = fs::temp_directory_path(error);
    if (!error) parent = fs::absolute(parent, error);
    while (!error) {
      path_ = parent / ("profcore-" + std::to_string(std::random_device{}()));
      if (!fs::create_directory(path_, error)) continue;
      fs::permissions(path_, fs::perms::owner_all, error);
      return;
    }
    fail({profcore::errc::io, "cannot create a temporary directory: " + error.message()});
  }
  scratch_directory(const scratch_directory&) = delete;
  scratch_directory& operator=(const scratch_directory&) = delete;
  ~scratch_directory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string operator/(const char* name) const { return from_path(path_ / name); }

 private:
  fs::path path_;
};

/// Empty if it is not set.
inline std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

struct ending {
  int start_error = 0;  ///< An `errno`, if it never ran.
  int status = 0, signal = 0;
};

#if defined(_WIN32)

inline constexpr const char* null_device = "NUL";

/// The C runtime joins the words with spaces, and the program splits them again.
inline std::wstring quote_word(const std::wstring& word) {
  std::wstring text = L"\"";
  std::size_t backslashes = 0;
  for (const wchar_t c : word) {
    if (c == L'"') text.append(backslashes + 1, L'\\');
    backslashes = c == L'\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, L'\\') + L'"';
}

inline ending run_program(const std::vector<std::string>& words, const std::string& log,
                          const std::string& input = {}) {
  const auto wide = [](const std::string& text) {
    return fs::path(std::u8string(text.begin(), text.end())).wstring();
  };
  std::vector<std::wstring> quoted;
  for (const std::string& word : words) quoted.push_back(quote_word(wide(word)));
  std::vector<const wchar_t*> pointers;
  for (const std::wstring& word : quoted) pointers.push_back(word.c_str());
  pointers.push_back(nullptr);
  const int file = _wopen(wide(log).c_str(), _O_WRONLY | _O_CREAT | _O_TRUNC, _S_IREAD | _S_IWRITE);
  if (file < 0) return {errno};
  const int saved[] = {_dup(1), _dup(2), _dup(0)};
  const int source = input.empty() ? _dup(0) : _wopen(wide(input).c_str(), _O_RDONLY);
  _dup2(source, 0);
  _dup2(file, 1);
  if (input.empty()) _dup2(file, 2);
  errno = 0;
  const auto status = static_cast<int>(_wspawnvp(_P_WAIT, wide(words[0]).c_str(), pointers.data()));
  const int error = status == -1 ? errno : 0;
  _dup2(saved[0], 1);
  _dup2(saved[1], 2);
  _dup2(saved[2], 0);
  for (const int each : {file, source, saved[0], saved[1], saved[2]}) _close(each);
  return {error, status};
}

inline void set_variable(const std::string& name, const std::optional<std::string>& value) {
  _putenv_s(name.c_str(), value.value_or("").c_str());
}

[[noreturn]] inline void become(const std::vector<std::string>&) { fail("this needs a POSIX system"); }

#else

inline constexpr const char* null_device = "/dev/null";

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): not every system declares it.

inline std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Without a value it is removed.
inline void set_variable(const std::string& name, const std::optional<std::string>& value) {
  value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
}

/// Replaces this process by the program.
[[noreturn]] inline void become(std::vector<std::string> words) {
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_DFL);
  execvp(words[0].c_str(), pointers_to(words).data());
  fail({profcore::errc::io, std::string("cannot run: ") + std::strerror(errno), {}, words[0]});
}

/// No shell is involved. Both of the program's outputs go to the file `log`. A filter, which is given the file
/// `input`, keeps our standard error.
inline ending run_program(std::vector<std::string> words, const std::string& log, const std::string& input = {}) {
  const std::vector<char*> pointers = pointers_to(words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (input.empty()) posix_spawn_file_actions_adddup2(&actions, 1, 2);
  if (!input.empty()) posix_spawn_file_actions_addopen(&actions, 0, input.c_str(), O_RDONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {error};
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return {errno};
  }
  return WIFEXITED(status) ? ending{0, WEXITSTATUS(status)} : ending{0, 0, WTERMSIG(status)};
}

#endif

}  // namespace cli
