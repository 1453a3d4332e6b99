#include "runners.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <optional>

#include "arguments.hpp"
#include "input_files.hpp"
#include "launchers.hpp"

namespace cli {
namespace {

using word_list = std::vector<std::string>;

word_list::const_iterator find_program(const word_list& command, std::string_view names) {
  return std::find_if(command.begin(), command.end(), [&](const std::string& word) {
    return is_one_of(from_path(to_path(word).filename()), names);
  });
}

/// The value of `--flag VALUE` or `--flag=VALUE`.
std::optional<std::string> value_in(const word_list& command, const std::string& flag) {
  for (auto word = command.begin(); word != command.end() && *word != "--"; ++word) {
    if (word->starts_with(flag + "=")) return word->substr(flag.size() + 1);
    if (*word == flag && word + 1 != command.end()) return word[1];
  }
  return std::nullopt;
}

void write_file(const fs::path& path, std::string_view text) {
  printer out(from_path(path));
  out << text;
  out.commit();
}

/// Whether the command is that program, perhaps behind one that only starts it.
bool starts(const word_list& command, std::string_view names) {
  const auto found = find_program(command, names);
  return found == command.begin() ||
         (found != command.end() && find_program(command, "env|timeout|time|nice|xvfb-run") == command.begin());
}

/// The lines that a program prints. If it fails there are none.
std::vector<std::string> ask(const word_list& question) {
  const scratch_directory scratch;
  const ending end = run_program(question, scratch / "out", null_device);
  if (end.start_error != 0)
    fail({profcore::errc::io, std::string("cannot run: ") + std::strerror(end.start_error), {}, question[0]});
  return end.status == 0 && end.signal == 0 ? read_lines(scratch / "out") : word_list();
}

std::vector<std::string> ask_cargo(const word_list& command, word_list question) {
  const auto cargo = find_program(command, "cargo");
  if (cargo != command.end() && cargo + 1 != command.end() && cargo[1].starts_with('+'))
    question.insert(question.begin(), cargo[1]);
  question.insert(question.begin(), cargo != command.end() ? *cargo : "cargo");
  std::vector<std::string> lines = ask(question);
  if (lines.empty()) fail({profcore::errc::io, "cargo failed"});
  return lines;
}

/// cargo marks a target directory only if it makes that itself, and then keeps it out of backups.
void make_target_directory(const fs::path& path) {
  if (exists(from_path(path))) return;
  make_directory_for(from_path(path / "CACHEDIR.TAG"));
  write_file(path / "CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");
}

/// cargo links the programs of this build into the directory of their profile again, without compiling. So once the
/// old links are gone, what lies there is current.
void unlink_programs(const fs::path& directory, int depth) {
  std::error_code error, ignored;
  const bool is_profile = fs::exists(directory / ".cargo-lock", ignored);
  for (fs::directory_iterator next(directory, error); !error && next != end(next); next.increment(error)) {
    if (next->is_symlink(ignored)) continue;
    if (next->is_directory(ignored)) {
      if (!is_profile && depth != 0) unlink_programs(next->path(), depth - 1);
    } else if (is_profile && (next->status(ignored).permissions() & fs::perms::owner_exec) != fs::perms::none) {
      fs::remove(next->path(), ignored);
    }
  }
}

void name_cargo_tests(const word_list& command, const std::string& launcher) {
  std::string triple = value_in(command, "--target").value_or(variable("CARGO_BUILD_TARGET"));
  for (const std::string& line : triple.empty() ? ask_cargo(command, {"-vV"}) : word_list()) {
    if (line.starts_with("host: ")) triple = line.substr(line.find(' ') + 1);
  }
  for (char& c : triple)
    c = c == '-' || c == '.' ? '_' : static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (launcher.find_first_of(" \t") != std::string::npos)
    fail("cargo can't start tests from a TMPDIR with a space in its path");
  const std::string name = "CARGO_TARGET_" + triple + "_RUNNER";
  set_variable(name, variable(name.c_str()).empty() ? launcher + " --cargo"
                                                    : launcher + " --cargo " + variable(name.c_str()));
}

/// CTest tells a test nothing of its name. But its lists of tests are scripts, so it is given one that puts the
/// launcher before each command, and then reads the real ones. A missing program is left for CTest to report.
constexpr std::string_view ctest_script = R"cmake(function(add_test)
  set(words "")
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 1 ${last})
    string(APPEND words " \"\${ARGV${index}}\"")
  endforeach()
  if(NOT ARGV1 STREQUAL "NOT_AVAILABLE" AND (NOT IS_ABSOLUTE "${ARGV1}" OR EXISTS "${ARGV1}"))
    set(words "\"\$ENV{PROFCORE_TEST}\" \"--name=\${ARGV0}\" ${words}")
  endif()
  cmake_language(EVAL CODE "_add_test(\"\${ARGV0}\" ${words})")
endfunction()
subdirs("$ENV{PROFCORE_CTEST_DIRECTORY}")
)cmake";

void name_ctest_tests(word_list& command, const word_list& operands, const fs::path& stand_in) {
  word_list candidates = operands;
  candidates.insert(candidates.begin(), ".");
  if (const auto named = value_in(command, "--test-dir")) {
    candidates = {*named};
  } else if (const auto preset = value_in(command, "--preset")) {
    constexpr std::string_view heading = "Test project ";
    for (const std::string& line : ask({*find_program(command, "ctest"), "--preset", *preset, "--show-only"})) {
      if (line.starts_with(heading)) candidates = {line.substr(heading.size())};
    }
  }
  const auto found = std::find_if(candidates.begin(), candidates.end(),
                                  [](const std::string& each) { return exists(each + "/CTestTestfile.cmake"); });
  if (found == candidates.end()) fail("to name CTest's tests, give it --test-dir with a build that has some");
  const fs::path tests = fs::absolute(to_path(*found));
  make_directory_for(from_path(tests / "Testing/Temporary"));
  make_directory_for(from_path(stand_in / "CTestTestfile.cmake"));
  write_file(stand_in / "CTestTestfile.cmake", ctest_script);
  std::error_code ignored;
  for (const char* const name :
       {"Testing", "DartConfiguration.tcl", "CTestConfiguration.ini", "CTestCustom.cmake", "CTestCustom.ctest"})
    fs::create_symlink(tests / name, stand_in / name, ignored);
  set_variable("PROFCORE_CTEST_DIRECTORY", from_path(tests));
  // The last of each holds. That report's path starts in the directory of the tests.
  if (const auto report = value_in(command, "--output-junit"))
    command.insert(command.end(), {"--output-junit", from_path(tests / to_path(*report))});
  // Older releases of CTest go back to the build that a preset or `include(CTest)` names.
  command.insert(command.end(),
                 {"--test-dir", from_path(stand_in), "--overwrite", "BuildDirectory=" + from_path(stand_in)});
}

}  // namespace

bool runs_cargo(const word_list& command) { return starts(command, "cargo|cargo-nextest"); }

std::string set_up_cargo(const word_list& command) {
  if (value_in(command, "--target-dir"))
    fail("cov run gives cargo a target directory of its own; set CARGO_TARGET_DIR to say where");
  word_list question = {"locate-project", "--workspace", "--message-format=plain"};
  if (const auto manifest = value_in(command, "--manifest-path"))
    question.push_back("--manifest-path=" + *manifest);
  const fs::path workspace = to_path(ask_cargo(command, question).front()).parent_path();
  const std::string chosen = variable("CARGO_TARGET_DIR");
  const fs::path outer = chosen.empty() ? workspace / "target" : fs::absolute(to_path(chosen));
  const std::string target = from_path(outer / "profcore");
  make_target_directory(outer);
  make_target_directory(to_path(target));
  unlink_programs(to_path(target), 2);
  set_variable("CARGO_TARGET_DIR", target);
  set_variable("CARGO_BUILD_BUILD_DIR", target);
  // RUSTFLAGS would replace the flags in the project's configuration, and instrument every dependency.
  const std::string launcher = make_launcher(target, compiler_launcher),
                    wrapper = variable("RUSTC_WORKSPACE_WRAPPER");
  if (!wrapper.ends_with(compiler_launcher)) set_variable(wrapper_variable, wrapper);
  set_variable("RUSTC_WORKSPACE_WRAPPER", launcher);
  return target;
}

void name_tests(word_list& command, const word_list& operands, bool is_cargo, const scratch_directory& scratch) {
  const std::string launcher = make_launcher(scratch / "", test_launcher);
  set_variable(launcher_variable, launcher);
  if (is_cargo) name_cargo_tests(command, launcher);
  if (starts(command, "ctest")) name_ctest_tests(command, operands, to_path(scratch / "ctest"));
}

}  // namespace cli
