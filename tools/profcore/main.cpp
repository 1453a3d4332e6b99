#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <new>

#if defined(_WIN32)
#include <filesystem>

extern "C" int __wgetmainargs(int* count, wchar_t*** words, wchar_t*** environment, int expand, void* startup_mode);
#endif

#include "console.hpp"
#include "input_files.hpp"
#include "launchers.hpp"
#include "overwrite_guard.hpp"
#include "remedies.hpp"
#include "threads.hpp"
#include "verb.hpp"

namespace cli {
namespace {

using command_words = std::span<const std::string>;

std::vector<std::string> response_files;

std::vector<verb> first_words() {
  const verb cov{"cov", "", "Reports source coverage from binaries and their profiles.", "", {}, nullptr};
  return {merge_verb(), show_verb(),   overlap_verb(),  order_verb(),      gen_verb(),
          cov,          stale_verb(),  retarget_verb(), describe_verb(),   top_verb(),
          diff_verb(),  export_verb(), html_verb(),     completion_verb(), manual_verb()};
}

bool asks_for(command_words line, std::initializer_list<std::string_view> spellings) {
  const auto end = std::find(line.begin(), line.end(), "--");
  return std::find_first_of(line.begin(), end, spellings.begin(), spellings.end()) != end;
}

bool asks_for_help(command_words line) {
  return asks_for(line, {"-h", "-help", "--help", "-help-list", "--help-list"});
}

void print(const std::string& text) {
  printer out;
  out << text;
  out.commit();
}

// Build scripts look for the second line to learn which release's profiles the tool takes.
void print_version() {
  print("profcore " + std::string(profcore::version) + "\n  in place of LLVM version 22.1.8\n");
}

std::string overview(const std::string& command, const std::vector<verb>& verbs) {
  std::string text = "Usage: " + command + " VERB [FLAG...] ...\n\n";
  for (const verb& each : verbs) {
    text.append("  ").append(each.name).append(12 - each.name.size(), ' ').append(each.summary).append("\n");
  }
  return text + "\n'" + command +
         " VERB --help' lists a verb's flags. Each takes --progress and "
         "--warnings-as-errors.\n\nExample: " +
         std::string(verbs.front().example) + "\n";
}

void run_verb(const verb& chosen, const std::string& invocation, command_words line) {
  if (chosen.run_on_words != nullptr) return chosen.run_on_words(invocation, line);
  if (asks_for(line, {"-version", "--version"})) return print_version();
  const bool with_hidden =
      asks_for(line, {"-help-hidden", "--help-hidden", "-help-list-hidden", "--help-list-hidden"});
  if (with_hidden || asks_for_help(line)) return print(help_text(chosen, invocation, with_hidden));
  arguments args(line, chosen.flags);
  if (chosen.complete != nullptr) chosen.complete(args, chosen.flags);
  advise_for(chosen.flags);
  if (args.enabled("warnings-as-errors")) treat_warnings_as_errors();
  guard_outputs(args);
  for (const std::string& path : response_files) will_read(path);
  if (!chosen.picks_inputs) std::for_each(args.operands().begin(), args.operands().end(), will_read_all);
  const progress_display progress(args.enabled("progress"));
  chosen.run(args);
}

void run_named_verb(const std::string& command, const std::vector<verb>& verbs, command_words line) {
  if (line.empty())
    throw advised_error{{profcore::errc::invalid_argument, "no verb given"}, overview(command, verbs)};
  if (line[0] == "help" && line.size() > 1) {
    std::vector<std::string> asked(line.begin() + 1, line.end());
    asked.emplace_back("--help");
    return run_named_verb(command, verbs, asked);
  }
  if (asks_for_help(line.first(1)) || line[0] == "help") return print(overview(command, verbs));
  if (asks_for(line.first(1), {"-version", "--version"})) return print_version();
  std::vector<std::string_view> names;
  for (const verb& each : verbs) {
    if (each.name == line[0] && each.name == "cov")
      return run_named_verb(command + " cov", coverage_verbs(), line.subspan(1));
    if (each.name == line[0]) return run_verb(each, command + " " + line[0], line.subspan(1));
    names.push_back(each.name);
  }
  const std::string meant(closest(line[0], names));
  fail("unknown verb '" + line[0] + "'; " +
       (meant.empty() ? "'" + command + " --help' lists the verbs" : "did you mean '" + meant + "'?"));
}

void run(std::string_view program, const std::vector<std::string>& line) {
  const std::string name(program.substr(program.find_last_of("/\\") + 1));
  act_as_launcher(name, line);
  const std::vector<std::string> expanded = expand_response_files(line, response_files);
  if (name.find("llvm-") != std::string::npos || name.find("merge-fdata") != std::string::npos) borrow_llvm_name();
  if (is_gcov_name(name)) return run_verb(gcov_verb(), name, expanded);
  if (name.find("llvm-profgen") != std::string::npos) return run_verb(gen_verb(), name, expanded);
  if (name.find("merge-fdata") != std::string::npos) return run_verb(merge_fdata_verb(), name, expanded);
  if (name.find("lcov_merger") != std::string::npos) return run_verb(bazel_verb(), name, expanded);
  if (name.find("llvm-cov") != std::string::npos) return run_named_verb(name, coverage_verbs(), expanded);
  run_named_verb("profcore", first_words(), expanded);
}

/// The program's name, then its arguments. On Windows they are fetched again: as UTF-8, and with wildcards
/// expanded, which the shell there leaves to the program.
std::vector<std::string> command_line([[maybe_unused]] int count, [[maybe_unused]] char** given) {
#if defined(_WIN32)
  wchar_t **wide = nullptr, **environment = nullptr;
  int startup_mode = 0;
  __wgetmainargs(&count, &wide, &environment, 1, &startup_mode);
  if (wide == nullptr) throw std::bad_alloc();
  std::vector<std::string> line;
  for (const wchar_t* word : std::span(wide, static_cast<std::size_t>(count))) {
    const std::u8string text = std::filesystem::path(word).u8string();
    line.emplace_back(text.begin(), text.end());
  }
  return line;
#else
  return count > 0 ? std::vector<std::string>(given, given + count) : std::vector<std::string>(1);
#endif
}

}  // namespace

std::string help_text(const verb& chosen, const std::string& invocation, bool with_hidden) {
  return "Usage: " + invocation + " [FLAG...] " + std::string(chosen.operands) + "\n" +
         std::string(chosen.summary) + "\n\n" + describe_flags(chosen.flags, with_hidden) +
         "Example: " + std::string(chosen.example) + "\n";
}

std::vector<verb> all_verbs() {
  std::vector<verb> verbs;
  for (const verb& first : first_words()) {
    if (first.run != nullptr) verbs.push_back(first);
    if (first.run != nullptr) continue;
    for (const verb& second : coverage_verbs()) verbs.emplace_back(second).name.insert(0, first.name + " ");
  }
  return verbs;
}

}  // namespace cli

int main(int argc, char** argv) {
#if defined(SIGPIPE)
  // A closed pipe or a size limit then fails a write, and is reported like any other error.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // If a parent had this ignored, the status of a program that we run would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGBUS, [](int) {
    constexpr std::string_view message =
        "error: a mapped input, such as the executable, shrank while it was being read\n";
    [[maybe_unused]] const auto written = write(2, message.data(), message.size());
    _exit(1);
  });
#endif
  cli::prefer_huge_pages();
  try {
    const std::vector<std::string> line = cli::command_line(argc, argv);
    cli::run(line[0], {line.begin() + 1, line.end()});
    return 0;
  } catch (const profcore::diagnostic& error) {
    cli::print_error(error);
  } catch (const cli::advised_error& failure) {
    cli::print_error(failure.error);
    cli::write_error_stream(failure.advice.ends_with('\n') ? failure.advice : failure.advice + "\n");
  } catch (const cli::passed_on_status& ended) {
    // A shell stops its script at Ctrl-C only if the program dies of it.
    if (ended.signal == SIGINT && ended.status == 128 + SIGINT) std::raise(SIGINT);
    return ended.status;
  } catch (const std::bad_alloc&) {
    cli::note("error: out of memory");
  }
  return 1;
}
