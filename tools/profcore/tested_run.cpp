#include "tested_run.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>

#include "launchers.hpp"
#include "profcore/coverage.hpp"
#include "runners.hpp"

namespace cli {
namespace {

[[noreturn]] void end_with(int status, const char* more = "") {
  note("note: the command ended with status " + std::to_string(status) + more);
  throw passed_on_status{status};
}

void end_with_status_after(int status, const std::function<void()>& step) {
  if (status == 0) return step();
  if (const std::optional<profcore::diagnostic> error = error_of(step)) print_error(*error);
  end_with(status);
}

}  // namespace

tested_run::tested_run(const arguments& args, std::vector<std::string> command, const run_wishes& wishes) {
  waiting_.emplace();
  scratch_.emplace();
  const std::string directory =
      wishes.keep.empty() ? *scratch_ / "run" : from_path(fs::absolute(to_path(wishes.keep)));
  operands.push_back(directory);
  const bool is_cargo = args.enabled("cargo", runs_cargo(command));
  if (is_cargo) operands.push_back(set_up_cargo(command));
  // An outer run's launcher would take the counts away from this one.
  set_variable(launcher_variable, std::nullopt);
  set_variable(run_variable, directory);
  profcore::coverage::test_run run = check(profcore::coverage::test_run::create(directory));
  set_variables(run.environment());
  if (wishes.names_tests) name_tests(command, args.operands(), is_cargo, *scratch_);
  if (!is_cargo && exists(args.text("source-root") + "/Cargo.toml"))
    advice_ = "note: where the command starts cargo, pass --cargo";

  leave_terminal_to_command();
  waiting_->start(std::move(command), wishes.needs_standard_output);
  // A pass looks at every process so far, so the pauses grow with its processor time. A failure waits for the
  // command's end.
  using namespace std::chrono_literals;
  profcore::result<void> collected;
  for (std::chrono::steady_clock::duration pause = 250ms; waiting_->wait(pause);) {
    const std::clock_t start = std::clock();
    // In that mode a process writes for as long as it runs, and holds no lock.
    if (collected && !is_continuous()) collected = run.collect();
    const std::chrono::duration<std::clock_t, std::ratio<1, CLOCKS_PER_SEC>> spent(std::clock() - start);
    pause = std::clamp<std::chrono::steady_clock::duration>(20 * spent, 100ms, 5s);
  }
  status_ = waiting_->status;
  // Also after a signal, since a process that writes later would make the directory again.
  // A disk that discards freed blocks takes milliseconds for each directory, but does many at a time.
  if (collected) collected = run.finish(profcore::thread_executor(64));
  // A server that ends well at Ctrl-C is reported.
  if (const int signal = vigil::take_signal(); signal != 0 && status_ != 0) throw passed_on_status{status_, signal};
  if (!collected) end_with_status_after(status_, [&] { fail(collected.error()); });
}

void tested_run::conclude(const std::function<void()>& find, const std::function<void()>& report) const {
  const std::optional<profcore::diagnostic> error = error_of(find);
  const bool has_no_counts = error && error->code() == profcore::errc::empty;
  // After a failed build, advice on the compiler's flags would mislead.
  if (has_no_counts && status_ != 0) end_with(status_, ", and no instrumented program wrote any counts");
  if (has_no_counts && !advice_.empty()) throw advised_error{*error, advice_};
  end_with_status_after(status_, [&] { error ? fail(*error) : report(); });
}

void tested_run::close() {
  scratch_.reset();
  waiting_.reset();
  if (const int signal = vigil::take_signal()) throw passed_on_status{128 + signal, signal};
}

}  // namespace cli
