#include "tested_run.hpp"

#include <algorithm>
#include <chrono>

#include "launchers.hpp"
#include "profcore/coverage.hpp"
#include "runners.hpp"

namespace cli {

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
  if (wishes.names_tests) name_tests(command, args.operands(), is_cargo, *scratch_);
  profcore::coverage::test_run run = check(profcore::coverage::test_run::create(directory));
  for (const profcore::coverage::environment_variable& each : run.environment())
    set_variable(each.name, each.value);

  leave_terminal_to_command();
  waiting_->start(std::move(command), wishes.needs_standard_output);
  // A pass looks at every process so far, so the pauses grow with its time. A failure waits for the command's end.
  using namespace std::chrono_literals;
  profcore::result<void> collected;
  for (std::chrono::steady_clock::duration pause = 250ms; waiting_->wait(pause);) {
    const auto start = std::chrono::steady_clock::now();
    if (collected) collected = run.collect();
    pause =
        std::clamp<std::chrono::steady_clock::duration>(20 * (std::chrono::steady_clock::now() - start), 250ms, 5s);
  }
  status = waiting_->status;
  // A server that ends well at Ctrl-C is reported.
  if (const int signal = vigil::take_signal(); signal != 0 && status != 0) throw passed_on_status{status, signal};
  if (collected) collected = run.finish();
  if (!collected) end_with_status_after(status, [&] { fail(collected.error()); });
}

void tested_run::close() {
  scratch_.reset();
  waiting_.reset();
  if (const int signal = vigil::take_signal()) throw passed_on_status{128 + signal, signal};
}

void end_with_status_after(int status, const std::function<void()>& step) {
  if (status == 0) return step();
  // After a failed build, advice on the compiler's flags would mislead.
  const std::optional<profcore::diagnostic> error = error_of(step);
  const bool has_no_counts = error && error->code() == profcore::errc::empty;
  if (error && !has_no_counts) print_error(*error);
  note("note: the command ended with status " + std::to_string(status) +
       (has_no_counts ? ", and no instrumented program wrote any counts" : ""));
  throw passed_on_status{status};
}

}  // namespace cli
