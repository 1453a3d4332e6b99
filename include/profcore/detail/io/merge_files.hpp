#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/detail/base/loss.hpp"
#include "profcore/detail/io/conflict_warning.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/io/files/system.hpp"
#include "profcore/detail/io/read/empty_input.hpp"
#include "profcore/detail/io/read/read_input.hpp"
#include "profcore/io/file_stream.hpp"
#include "profcore/io/merge.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::detail {

/// Chains the inputs that one thread should read: for each, the index of the next, which is larger, or 0 for none.
/// It may be empty if there are no chains.
using input_batches = std::vector<std::size_t>;

/// The part of a merge of files that is the same for every family: who reads what, and the account.
template <class = void>
class merge_ledger {
 public:
  static constexpr std::size_t no_input = SIZE_MAX;

  merge_ledger(std::span<const merge_input> inputs, const basic_merge_options& options, input_batches batches)
      : inputs_(inputs), options_(&options), followers_(std::move(batches)) {
    report_.inputs.resize(inputs.size());
    followers_.resize(inputs.size());
    std::vector<char> follows(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      report_.inputs[i].path = inputs[i].path;
      report_.inputs[i].weight = inputs[i].weight;
      if (follows[i] == 0) leaders_.push_back(i);
      follows[followers_[i]] = 1;
    }
  }

  merge_ledger(const merge_ledger&) = delete;
  merge_ledger& operator=(const merge_ledger&) = delete;
  /// The caller gets the account even if an exception ends the merge.
  ~merge_ledger() {
    if (options_->report != nullptr) *options_->report = std::move(report_);
  }

  merge_report& report() noexcept { return report_; }

  std::size_t batches() const noexcept { return leaders_.size(); }

  /// Moves `index` to a thread's next input; it starts as `no_input`. All inputs before a failure are read,
  /// whatever the thread count.
  bool take(std::size_t& index) {
    const std::scoped_lock held(mutex_);
    index = index != no_input ? followers_[index] : 0;
    if (index == 0 || index > stop_) index = next_ < leaders_.size() ? leaders_[next_++] : no_input;
    return index < stop_;
  }

  void settle(std::size_t index, result<input_info> outcome) {
    input_report& input = report_.inputs[index];
    if (!outcome) {
      input.fate = input_fate::failed;
      input.error = outcome.error().in_file(input.path);
    } else {
      input.info = std::move(*outcome);
      input.fate = input.info.format == file_format::empty ? input_fate::empty : input_fate::merged;
    }
    const std::scoped_lock held(mutex_);
    if (input.fate == input_fate::merged) any_merged_ = true;
    // The error for a mix of families should name a file of each, so the search for one goes on.
    if (input.error && is_fatal(input) && (any_merged_ || input.error->code() != errc::wrong_family))
      stop_ = std::min(index, stop_);
    if (options_->on_progress) options_->on_progress(++done_, report_.inputs.size());
  }

  /// Passes on the inputs' warnings, and decides whether what was lost fails the merge.
  result<void> judge() {
    const input_report* used = nullptr;
    for (const input_report& input : report_.inputs) {
      if (used == nullptr && input.fate == input_fate::merged) used = &input;
    }
    for (const input_report& input : report_.inputs) {
      for (const diagnostic& warning : input.warnings) detail::warn(options_->on_warning, warning);
      if (!input.error) continue;
      if (input.error->code() == errc::wrong_family && used != nullptr) {
        return with_note(*input.error, {"; it cannot be merged with ", used->path, ", which is ",
                                        describe(family_of(used->info.format))});
      }
      if (is_fatal(input)) return *input.error;
      detail::warn(options_->on_warning, with_note(*input.error, {"; the file is left out"}));
    }
    PROFCORE_DETAIL_TRY(check_none_was_consumed());
    return judge_losses();
  }

  void warn(const diagnostic& warning) {
    report_.warnings.push_back(warning);
    detail::warn(options_->on_warning, warning);
  }

  /// A clash between the inputs of two threads shows only when their sums are joined, after both were counted.
  void record_failure(const diagnostic& error) {
    report_.error = error;
    for (input_report& input : report_.inputs) {
      if (error.code() != errc::incompatible || input.path != error.file() || input.error) continue;
      input.fate = input_fate::failed;
      input.error = error;
    }
  }

  void count_bytes(std::uint64_t bytes) {
    const std::scoped_lock held(mutex_);
    options_->on_read(bytes);
  }

 private:
  // Leaving out one of two incompatible inputs would make the result depend on their order.
  bool is_fatal(const input_report& failed) const noexcept {
    const errc code = failed.error->code();
    return options_->fail_on == failure_mode::any || code == errc::incompatible || code == errc::wrong_family ||
           code == errc::invalid_argument ||
           inputs_[static_cast<std::size_t>(&failed - report_.inputs.data())].is_total;
  }

  /// A rolling merge may have moved a file that was read into a total that was read later. Raw files are no totals.
  result<void> check_none_was_consumed() const {
    const auto may_be_total = [](const input_report& each) {
      return each.fate == input_fate::merged && each.info.format != file_format::instr_raw;
    };
    if (inputs_.size() < 2 || std::none_of(report_.inputs.begin(), report_.inputs.end(), may_be_total)) return {};
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const merge_input& each = inputs_[i];
      if (report_.inputs[i].fate != input_fate::merged || each.opened != nullptr || each.path == "-" ||
          report_.inputs[i].info.format == file_format::instr_indexed || os::status(each.path).exists)
        continue;
      return fail(errc::duplicate,
                  {"the file was deleted during the merge; if a rolling merge took it, it could count twice"})
          .in_file(each.path);
    }
    return {};
  }

  result<void> judge_losses() {
    const std::size_t total = report_.inputs.size(), lost = report_.lost(),
                      failed = report_.count(input_fate::failed);
    if (lost == 0) return {};
    const std::string tally = concat({total - lost, " of ", counted(total, "input"), " used, ", lost, " lost (",
                                      failed, " bad, ", lost - failed, " empty)"});
    if (options_->fail_on == failure_mode::all && failed > 0 && lost == total) {
      return fail(errc::empty, {"no profile can be merged: ", tally});
    }
    if (static_cast<double>(lost) * 100 > options_->max_lost_percent * static_cast<double>(total)) {
      return fail(errc::data_loss, {tally, ", which is more than the share that may be lost"});
    }
    if (failed > 0 || total > 1) warn(fail(errc::data_loss, {tally}));
    return {};
  }

  std::span<const merge_input> inputs_;
  const basic_merge_options* options_;
  merge_report report_;
  std::mutex mutex_;
  std::vector<std::size_t> followers_, leaders_;
  std::size_t next_ = 0, done_ = 0, stop_ = no_input;
  bool any_merged_ = false;
};

inline result<void> check_weight(std::uint64_t weight) {
  if (weight == 0) return fail(errc::invalid_argument, {"a weight must be at least 1"});
  return {};
}

/// For a sum that takes the place of its inputs: the error for the first conflict that costs counts.
inline result<void> check_nothing_is_set_aside(std::span<const conflict> conflicts) {
  for (const conflict& each : conflicts) {
    if (each.set_aside_total == 0) continue;
    return tolerate(fail(errc::conflict, {"records of ", quoted{each.function}, " disagree (", each.cause,
                                          "), so a count of ", each.set_aside_total, " would be lost"}),
                    false, {});
  }
  return {};
}

/// Merges files with one `Merger` a thread. A merger is made from `Options` and has `add(stream, weight)`,
/// `add(Merger&&)`, `finish()` and, after that, `conflicts()`.
template <class Merger, class Options>
auto merge_files(std::span<const merge_input> inputs, const Options& options, executor_ref threads,
                 input_batches batches = {}) -> decltype(std::declval<Merger&>().finish()) {
  merge_ledger<> ledger(inputs, options, std::move(batches));
  const std::size_t workers = std::max<std::size_t>(std::min(threads.concurrency(), ledger.batches()), 1);

  std::vector<input_report*> reading(workers);
  std::vector<Merger> mergers;
  mergers.reserve(workers);
  for (input_report*& current : reading) {
    Options own = options;
    own.on_warning = [&current, &ledger](const diagnostic& warning) {
      if (current == nullptr) return ledger.warn(warning);
      current->warnings.push_back(warning.in_file(current->path));
    };
    mergers.emplace_back(std::move(own));
  }

  threads.run(workers, [&](std::size_t worker) {
    const auto add = [&](const merge_input& input) -> result<input_info> {
      PROFCORE_DETAIL_TRY(check_weight(input.weight));
      const auto add_file = [&](file_stream& file) {
        if (options.on_read) file.on_read([&ledger](std::uint64_t bytes) { ledger.count_bytes(bytes); });
        result<input_info> added = mergers[worker].add(file, input.weight);
        if (options.on_read) file.on_read({});
        return added;
      };
      return input.opened != nullptr ? add_file(*input.opened) : load_with(input.path, add_file);
    };
    for (std::size_t i = merge_ledger<>::no_input; ledger.take(i);) {
      reading[worker] = &ledger.report().inputs[i];
      ledger.settle(i, add(inputs[i]));
    }
    reading[worker] = nullptr;
  });

  auto merged = [&]() -> decltype(mergers.front().finish()) {
    PROFCORE_DETAIL_TRY(ledger.judge());
    for (; mergers.size() > 1; mergers.pop_back()) {
      PROFCORE_DETAIL_TRY(mergers.front().add(std::move(mergers.back())));
    }
    return mergers.front().finish();
  }();
  ledger.report().conflicts = mergers.front().conflicts();
  const auto total =
      std::find_if(inputs.begin(), inputs.end(), [](const merge_input& each) { return each.is_total; });
  if (merged && total != inputs.end() && !options.allow_loss) {
    if (const result<void> kept = check_nothing_is_set_aside(ledger.report().conflicts); !kept)
      merged = kept.error();
  }
  if (!merged) ledger.record_failure(merged.error());
  return merged;
}

}  // namespace profcore::inline v1::detail
