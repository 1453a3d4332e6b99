#include "rolling.hpp"

#include <chrono>
#include <csignal>
#include <cstring>
#include <set>
#include <thread>

#if !defined(_WIN32)
#include <spawn.h>
#include <sys/wait.h>

extern char** environ;  // NOLINT(readability-redundant-declaration): POSIX puts it in no header.
#endif

#include "console.hpp"
#include "input_files.hpp"

namespace cli {
namespace {

using profcore::input_fate;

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

/// The passes of one run, and their account.
class consumer {
 public:
  consumer(const arguments& args, std::span<const profcore::merge_input> sources, const profcore::merge_step& step,
           profcore::merge_report& report)
      : args_(&args),
        sources_(sources),
        is_seen_(sources.size()),
        report_(&report),
        total_(args.text("into"), step,
               {.on_warning = [this](const profcore::diagnostic& each) { warn_once(each); },
                .on_read = count_bytes_read}) {}

  void pass() {
    for (std::size_t i = 0; i < sources_.size(); ++i) is_seen_[i] = is_seen_[i] || !is_absent(sources_[i].path);
    said_before_ = std::exchange(said_, {});
    profcore::merge_report found = check(total_.consume(sources_));
    left_.clear();
    for (profcore::input_report& each : found.inputs) {
      if (each.error)
        warn_once(
            {each.error->code(), each.error->message() + "; the file is kept", each.error->where(), each.path});
      used_ += each.fate == input_fate::merged ? 1 : 0;
      // Without a report, memory doesn't grow with the files.
      if (each.fate != input_fate::merged || args_->given("report"))
        (each.fate == input_fate::merged ? report_->inputs : left_).push_back(std::move(each));
    }
    if (!args_->given("report")) found = {};
    report_->conflicts.insert(report_->conflicts.end(), found.conflicts.begin(), found.conflicts.end());
    report_->warnings.insert(report_->warnings.end(), found.warnings.begin(), found.warnings.end());
    if (used_ == std::exchange(used_before_, used_)) said_.merge(said_before_);
    show_progress("files consumed", used_, 0);
  }

  void warn_once(const profcore::diagnostic& warning) {
    // A later pass has a bad file's place in its message.
    const std::string key = warning.message().ends_with("is kept") ? warning.file() : warning.text();
    if (said_.insert(key).second && !said_before_.contains(key)) warn(warning);
  }

  /// Says what the last pass left, and fails if that is more than the flags allow.
  void judge() {
    report_->inputs.insert(report_->inputs.end(), left_.begin(), left_.end());
    for (const profcore::input_report& each : left_) {
      if (each.error) continue;
      warn({each.fate == input_fate::empty ? profcore::errc::empty : profcore::errc::assumption,
            each.fate == input_fate::empty
                ? "the file is empty, and is kept; its program is still running, or was killed"
                : "a program is still writing the file, so it is left for the next run",
            {},
            each.path});
    }
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      if (!is_seen_[i] && is_absent(sources_[i].path) && used_ == 0)
        fail({profcore::errc::io, "cannot open: No such file or directory", {}, sources_[i].path});
    }
    const std::size_t bad = report_->count(input_fate::failed), lost = report_->lost();
    const std::string mode = args_->text("failure-mode", "any");
    const std::string tally = std::to_string(used_) + " consumed, " + std::to_string(bad) + " bad and " +
                              std::to_string(lost - bad) + " empty";
    if (bad != 0 && (mode == "any" || (mode == "all" && used_ == 0)))
      fail({profcore::errc::data_loss,
            "not every input is in the total: " + tally + "; --failure-mode=warn allows that"});
    if (static_cast<double>(lost) * 100 > args_->real("max-lost", 100) * static_cast<double>(used_ + lost))
      fail({profcore::errc::data_loss, tally + ", which is more than the share that may be lost"});
    if (!exists(args_->text("into")))
      warn({profcore::errc::empty,
            "there was no profile to consume, so there is no total",
            {},
            args_->text("into")});
  }

 private:
  const arguments* args_;
  std::span<const profcore::merge_input> sources_;
  std::vector<bool> is_seen_;
  profcore::merge_report* report_;
  profcore::rolling_merge total_;
  std::vector<profcore::input_report> left_;
  std::set<std::string> said_, said_before_;
  std::size_t used_ = 0, used_before_ = 0;
};

}  // namespace

void check_rolling_flags(const arguments& args) {
  if (args.enabled("watch") && !args.enabled("consume"))
    fail("--watch needs --consume, or it would add the same files again");
  if (args.enabled("consume") && !args.given("into"))
    fail("--consume needs --into=TOTAL, the profile that the inputs are added to");
  if (!args.given("into")) return;
  if (args.given("output")) fail("--into and -o both name the output; pass one");
  if (args.enabled("consume") && args.given("dump-input-file-list"))
    fail("--dump-input-file-list does not apply to --consume");
  for (const std::string name :
       {"remapping-file", "path-prefix-map", "output-size-limit", "sample-trim-cold-context",
        "sample-merge-cold-context", "convert-sample-profile-layout", "supplement-instr-with-sample"}) {
    if (args.given(name))
      fail("--" + name + " would change the total again each time; apply it afterwards, with a plain merge");
  }
}

int consume_inputs(const arguments& args, std::span<const profcore::merge_input> sources,
                   const std::vector<std::string>& command, const profcore::merge_step& step,
                   profcore::merge_report& report) {
  if (!command.empty() && args.enabled("watch")) fail("--watch and a command both say when to stop; pass one");
  consumer run(args, sources, step, report);
  if (command.empty() && !args.enabled("watch")) return run.pass(), run.judge(), 0;
  // What can't work at all fails before the command starts. After that only the last pass decides.
  std::optional<vigil> waiting;
  if (command.empty()) waiting.emplace(command);
  run.pass();
  if (!command.empty()) waiting.emplace(command);
  // Each pass reads and writes the whole total, so the pauses grow with that.
  const std::chrono::steady_clock::duration shortest = std::chrono::seconds(1);
  for (auto pause = shortest; waiting->wait(pause);) {
    const auto start = std::chrono::steady_clock::now();
    if (const auto error = error_of([&] { run.pass(); }))
      static_cast<void>(error_of([&] { run.warn_once(*error); }));
    pause = std::max(shortest, 2 * (std::chrono::steady_clock::now() - start));
  }
  run.pass();
  run.judge();
  return waiting->status;
}

}  // namespace cli
