#include "rolling.hpp"

#include <algorithm>
#include <chrono>
#include <set>

#include "console.hpp"
#include "family.hpp"
#include "input_files.hpp"
#include "merge_inputs.hpp"
#include "vigil.hpp"

namespace cli {
namespace {

using profcore::consume_pass;
using profcore::input_fate;
using profcore::pass_reason;

/// The passes of one run, and their account.
class consumer {
 public:
  consumer(const arguments& args, std::span<const profcore::merge_input> sources, const profcore::merge_step& step,
           profcore::merge_report& report)
      : args_(&args),
        sources_(sources),
        unseen_(sources.begin(), sources.end()),
        report_(&report),
        total_(args.text("into"), step,
               {.on_warning = [this](const profcore::diagnostic& each) { warn_once(each, each.text()); },
                .on_read = count_bytes_read,
                .allow_loss = args.enabled("allow-loss")},
               requested_family(args) != nullptr ? requested_family(args)->id : profcore::profile_family::none) {
    // This checks the total, and finishes what a killed run began, which can bring an operand back.
    const profcore::result<profcore::merge_report> checked = total_.consume({});
    if (checked) return;
    const profcore::diagnostic& error = checked.error();
    if (error.code() != profcore::errc::wrong_family) fail(error);
    fail(with_note(error, "; --sample or --bolt chooses that family"));
  }

  /// An operand that has not existed yet. While there is one, nothing is touched.
  const profcore::merge_input* missing_operand() {
    std::erase_if(unseen_, [](const profcore::merge_input& each) {
      if (each.path == "-" || (exists(each.path) && !is_directory(each.path) && !is_regular_file(each.path)))
        fail({profcore::errc::io, "only regular files can be consumed", {}, each.path});
      return exists(each.path);
    });
    return unseen_.empty() ? nullptr : unseen_.data();
  }

  void require_operands() {
    if (const profcore::merge_input* missing = missing_operand())
      fail({profcore::errc::io, "cannot open: No such file or directory", {}, missing->path});
  }

  void pass(consume_pass which) {
    said_before_ = std::exchange(said_, {});
    profcore::merge_report found = check(total_.consume(sources_, which));
    const std::size_t used_before = used_;
    left_.clear();
    for (profcore::input_report& each : found.inputs) {
      used_ += each.fate == input_fate::merged ? 1 : 0;
      const bool is_gone =
          each.fate == input_fate::merged || (each.reason == pass_reason::same_file && is_absent(each.path));
      // Without a report, memory doesn't grow with the files.
      if (!is_gone || args_->given("report")) (is_gone ? report_->inputs : left_).push_back(std::move(each));
    }
    if (!args_->given("report")) found = {};
    report_->conflicts.insert(report_->conflicts.end(), found.conflicts.begin(), found.conflicts.end());
    report_->warnings.insert(report_->warnings.end(), found.warnings.begin(), found.warnings.end());
    show_progress("files consumed", used_, 0);
    // A warning may end the command, so the account comes first.
    for (const profcore::input_report& each : left_) {
      if (each.error)
        warn_once({each.error->code(), each.error->message() + "; the file is kept", each.error->where(), each.path,
                   each.error->remedies()},
                  each.path);
    }
    if (used_ == used_before) said_.merge(said_before_);
  }

  /// Warns, unless the pass before did so under the same key.
  void warn_once(const profcore::diagnostic& warning, const std::string& key) {
    if (!said_.contains(key) && !said_before_.contains(key)) warn(warning);
    said_.insert(key);
  }

  std::span<const profcore::input_report> left() const { return left_; }

  /// Says what the last pass left, and fails if that is more than the flags allow.
  void judge() {
    tell_what_is_left();
    const auto count = [&](input_fate fate) {
      return static_cast<std::size_t>(
          std::count_if(left_.begin(), left_.end(), [&](const auto& each) { return each.fate == fate; }));
    };
    const std::size_t bad = count(input_fate::failed), lost = bad + count(input_fate::empty);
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
  void tell_what_is_left() const {
    std::vector<std::string> others;
    for (const profcore::input_report& each : left_) {
      if (each.fate == input_fate::empty) {
        warn({profcore::errc::empty,
              "the file is empty, and is kept; its program is still running, or was killed",
              {},
              each.path});
      } else if (each.reason == pass_reason::being_written) {
        warn({profcore::errc::assumption,
              "a program is still writing the file, so it is left for the next run",
              {},
              each.path});
      } else if (each.reason == pass_reason::link || each.reason == pass_reason::not_fresh) {
        others.push_back(each.path);
      }
    }
    if (others.empty()) return;
    note("note: " + others[0] +
         (others.size() > 1 ? " and " + std::to_string(others.size() - 1) + " more are" : " is") +
         " left alone and not counted; " +
         (requested_family(*args_) != nullptr
              ? "links and other kinds of file are not consumed"
              : "only raw profiles are consumed, unless you pass --sample or --bolt"));
  }

  const arguments* args_;
  std::span<const profcore::merge_input> sources_;
  std::vector<profcore::merge_input> unseen_;
  profcore::merge_report* report_;
  profcore::rolling_merge total_;
  std::vector<profcore::input_report> left_;
  std::set<std::string> said_, said_before_;
  std::size_t used_ = 0;
};

}  // namespace

void check_rolling_flags(const arguments& args) {
  if (args.enabled("watch") && !args.enabled("consume"))
    fail("--watch needs --consume, or it would add the same files again");
  if (args.enabled("consume") && !args.given("into"))
    fail("--consume needs --into=TOTAL, the profile that the inputs are added to");
  if (!args.given("into")) return;
  if (args.given("output")) fail("--into and -o both name the output; pass one");
  const std::vector<std::string> totals = args.all("into");
  if (std::count(totals.begin(), totals.end(), totals[0]) != std::ssize(totals)) fail("--into takes one total");
  if (args.enabled("consume") && args.given("dump-input-file-list"))
    fail("--dump-input-file-list does not apply to --consume");
  refuse_flags_that_lose(args, "the total");
}

namespace {

void make_passes(consumer& run, const std::vector<std::string>& command, std::optional<vigil>& waiting) {
  // A command may make its directory.
  if (command.empty()) run.require_operands();
  const auto early_pass = [&] {
    if (run.missing_operand() == nullptr) run.pass(consume_pass::while_running);
  };
  // What can't work at all fails before the command starts. After that only the last pass decides.
  if (waiting || !command.empty()) early_pass();
  if (!command.empty()) {
    leave_terminal_to_command();
    waiting.emplace().start(command);
  }
  // Each pass reads and writes the whole total, so the pauses grow with that.
  const std::chrono::steady_clock::duration shortest = std::chrono::seconds(1);
  for (auto pause = shortest; waiting && waiting->wait(pause);) {
    const auto start = std::chrono::steady_clock::now();
    if (const auto error = error_of(early_pass))
      static_cast<void>(error_of([&] { run.warn_once(*error, error->text()); }));
    pause = std::max(shortest, 2 * (std::chrono::steady_clock::now() - start));
  }
  run.require_operands();
  run.pass(consume_pass::last);
  run.judge();
}

}  // namespace

int consume_inputs(const arguments& args, std::span<const profcore::merge_input> sources,
                   const std::vector<std::string>& command, const profcore::merge_step& step,
                   profcore::merge_report& report) {
  if (!command.empty() && args.enabled("watch")) fail("--watch and a command both say when to stop; pass one");
  consumer run(args, sources, step, report);
  std::optional<vigil> waiting;
  if (args.enabled("watch")) waiting.emplace();
  const std::optional<profcore::diagnostic> error = error_of([&] { make_passes(run, command, waiting); });
  report.inputs.insert(report.inputs.end(), run.left().begin(), run.left().end());
  if (error) fail(*error);
  return waiting ? waiting->status : 0;
}

}  // namespace cli
