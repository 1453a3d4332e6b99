#include "launchers.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>

#if defined(__APPLE__)
#include <mach-o/dyld.h>
#endif

#include "input_files.hpp"
#include "profcore/coverage.hpp"
#include "programs.hpp"

namespace cli {
namespace {

fs::path own_executable() {
#if defined(__APPLE__)
  char path[PATH_MAX] = {};
  std::uint32_t size = sizeof path;
  _NSGetExecutablePath(path, &size);
#else
  const char* const path = "/proc/self/exe";
#endif
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  if (error) fail({profcore::errc::io, "cannot find this program: " + error.message(), {}, path});
  return real;
}

bool has_words(const std::vector<std::string>& words, std::string_view flag, std::string_view start_of_value) {
  const auto is_it = [&](const std::string& a, const std::string& b) {
    return a == flag && b.starts_with(start_of_value);
  };
  return std::adjacent_find(words.begin(), words.end(), is_it) != words.end();
}

/// Build scripts and macros run only when cargo has something to compile, so their counts would come and go.
void prepare_compiler(std::vector<std::string>& words) {
  // The unit tests of a macro have no crate type. They would show all that ran in the compiler as missed.
  const std::string_view macros[] = {"--extern", "proc_macro"};
  if (!has_words(words, "--crate-name", "build_script_") && std::ranges::search(words, macros).empty())
    words.emplace_back("-Cinstrument-coverage");
  // A macro can still link an instrumented library.
  set_variable("LLVM_PROFILE_FILE", null_device);
  if (const std::string wrapper = variable(wrapper_variable); !wrapper.empty())
    words.insert(words.begin(), wrapper);
}

/// As cargo-nextest prints it. Under `cargo test` a process runs all the tests of its program.
std::string name_from_cargo(const std::vector<std::string>& words) {
  if (std::count(words.begin(), words.end(), "--list") != 0) return {};
  std::string name = variable("NEXTEST_BINARY_ID");
  if (name.empty()) {
    const std::string program = from_path(to_path(words[0]).filename());
    name = variable("CARGO_PKG_NAME") + "::" + program.substr(0, program.rfind('-'));
  }
  const auto exact = std::find(words.begin(), words.end() - 1, "--exact");
  return exact == words.end() - 1 || variable("NEXTEST").empty() ? name : name + " " + exact[1];
}

void prepare_test(std::vector<std::string>& words) {
  std::string name;
  if (words.size() > 1 && (words[0].starts_with("--name=") || words[0] == "--cargo")) {
    name = words[0];
    words.erase(words.begin());
    name = name == "--cargo" ? name_from_cargo(words) : name.substr(name.find('=') + 1);
    // CTest looks in the test's directory first.
    if (words[0].find('/') == std::string::npos && is_regular_file(words[0])) words[0].insert(0, "./");
  } else {
    for (const std::string& word : words) name += (name.empty() ? "" : " ") + word;
  }
  set_variables(check(profcore::coverage::environment_of_test(variable(run_variable), name)));
}

}  // namespace

bool is_continuous() { return variable("LLVM_PROFILE_FILE").find("%c") != std::string::npos; }

void set_variables(const std::vector<profcore::coverage::environment_variable>& environment) {
  const bool keeps_mode = is_continuous();
  for (const auto& [name, value] : environment) set_variable(name, value);
  if (keeps_mode) set_variable("LLVM_PROFILE_FILE", variable("LLVM_PROFILE_FILE") + "%c");
}

void act_as_launcher(std::string_view name, std::vector<std::string> words) {
  if (name != compiler_launcher && name != test_launcher) return;
  if (words.empty()) fail(std::string(name) + " needs a command");
  name == compiler_launcher ? prepare_compiler(words) : prepare_test(words);
  become(std::move(words));
}

std::string make_launcher(const std::string& directory, std::string_view name) {
  const fs::path link = to_path(directory) / name, target = own_executable();
  std::error_code error;
  if (fs::read_symlink(link, error) == target) return from_path(link);
  fs::remove(link, error);
  fs::create_symlink(target, link, error);
  if (error) fail({profcore::errc::io, "cannot create the link: " + error.message(), {}, from_path(link)});
  return from_path(link);
}

}  // namespace cli
