#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/io/rolling/survey.hpp"
#include "profcore/io/rolling_merge.hpp"

namespace profcore::inline v1::detail {

/// What a `rolling_merge` was made with.
struct rolling_job {
  std::string total;
  merge_step step;
  basic_merge_options options;
  profile_family consumed;
};

#if !defined(_WIN32)

/// Writes the store's `next`: the total, and those claimed files that can be added to it without loss.
template <class = void>
class rolling_sum {
 public:
  rolling_sum(const rolling_job& job, const rolling_store<>& store, file_format of_total, merge_report& report)
      : job_(&job), store_(&store), of_total_(of_total), report_(&report) {
    if (of_total != file_format::empty) base_ = store.total();
  }

  /// Afterwards the report has each file as `merged` or `failed`.
  result<void> run(std::span<const fresh_file> files) {
    known_names_ = {{store_->next(), job_->total}, {store_->draft(), job_->total}};
    for (const fresh_file& each : files) known_names_[hidden_path(each)] = report_->inputs[each.entry].path;
    return add(files);
  }

 private:
  struct attempt {
    result<void> outcome;
    merge_report account;
    std::vector<diagnostic> warnings;
  };

  std::string hidden_path(const fresh_file& file) const { return store_->resolved(file.names[0].new_path); }

  /// Which of two clashing inputs a merge blames depends on its threads. Halving keeps the earlier, and finds those
  /// that clash with it.
  result<void> add(std::span<const fresh_file> files) {
    const attempt tried = try_merge(files);
    if (!is_caused_by_an_input(tried)) return adopt(tried, files);
    if (files.size() > 1) {
      PROFCORE_DETAIL_TRY(add(files.first(files.size() / 2)));
      return add(files.subspan(files.size() / 2));
    }
    input_report& entry = report_->inputs[files[0].entry];
    const diagnostic cause = renamed(tried.outcome.error());
    entry.fate = input_fate::failed;
    entry.error = cause.file() == entry.path
                      ? cause
                      : diagnostic(cause.code(), cause.text(), {}, entry.path, cause.remedies());
    return {};
  }

  /// Not if the step gave up before it read them, or because of the total, the disk or its own options.
  bool is_caused_by_an_input(const attempt& tried) const {
    if (tried.outcome || tried.account.inputs.empty() ||
        (!base_.empty() && tried.account.inputs[0].error &&
         tried.account.inputs[0].error->code() != errc::incompatible))
      return false;
    const errc code = tried.outcome.error().code();
    return code == errc::incompatible || code == errc::wrong_family || code == errc::conflict ||
           code == errc::data_loss || code == errc::unsupported;
  }

  attempt try_merge(std::span<const fresh_file> files) const {
    attempt tried;
    std::vector<merge_input> inputs;
    if (!base_.empty()) inputs.push_back({.path = base_, .is_total = true});
    for (const fresh_file& each : files) inputs.push_back({hidden_path(each), report_->inputs[each.entry].weight});
    basic_merge_options options = job_->options;
    options.fail_on = failure_mode::warn;
    options.max_lost_percent = 100;
    options.report = &tried.account;
    options.on_warning = [&](const diagnostic& warning) { tried.warnings.push_back(warning); };
    tried.outcome = job_->step(inputs, options, store_->draft());
    if (tried.outcome && !options.allow_loss) tried.outcome = check_nothing_is_set_aside(tried.account.conflicts);
    return tried;
  }

  result<void> adopt(const attempt& tried, std::span<const fresh_file> files) {
    const std::size_t first = base_.empty() ? 0 : 1;
    const std::vector<input_report>& read = tried.account.inputs;
    const bool is_accounted = read.size() == first + files.size();
    const bool adds_nothing = is_accounted && tried.account.count(input_fate::not_read) == 0 &&
                              tried.account.count(input_fate::merged) == first &&
                              (first == 0 || read[0].fate == input_fate::merged);
    if (!tried.outcome && !(adds_nothing && tried.outcome.error().code() == errc::empty))
      return renamed(tried.outcome.error());
    if (!is_accounted || (first != 0 && read[0].error))
      return fail(errc::invalid_argument,
                  {"the merge step must merge its inputs with the options that it is given"});
    for (std::size_t i = 0; i < files.size(); ++i) enter(read[first + i], report_->inputs[files[i].entry]);
    if (adds_nothing) return {};
    PROFCORE_DETAIL_TRY(in_file(check_format_is_kept(of_total_, store_->draft()), job_->total));
    if (!os::replace(store_->draft(), store_->next())) return system_failure("write", store_->next());
    base_ = store_->next();
    report_->conflicts.insert(report_->conflicts.end(), tried.account.conflicts.begin(),
                              tried.account.conflicts.end());
    pass_on_warnings(tried);
    return {};
  }

  void enter(const input_report& found, input_report& entry) const {
    entry.info = found.info;
    entry.warnings.clear();
    for (const diagnostic& warning : found.warnings) entry.warnings.push_back(renamed(warning));
    entry.fate = found.fate == input_fate::merged ? input_fate::merged : input_fate::failed;
    if (entry.fate == input_fate::merged) return;
    entry.error = found.error ? renamed(*found.error)
                              : fail(errc::not_a_profile, {"the file holds no profile"}).in_file(entry.path);
  }

  /// The report has the files that were left out, so the warnings about them are not passed on. Neither is their
  /// tally, which is the first that names no file.
  void pass_on_warnings(const attempt& tried) {
    std::set<std::string> lost;
    for (const input_report& each : tried.account.inputs) {
      if (each.fate != input_fate::merged) lost.insert(each.path);
    }
    bool awaits_tally = !lost.empty();
    for (const diagnostic& warning : tried.warnings) {
      const bool is_general = warning.file().empty();
      if (lost.contains(warning.file())) continue;
      if (is_general && warning.code() == errc::data_loss && std::exchange(awaits_tally, false)) continue;
      const diagnostic known = renamed(warning);
      if (is_general) report_->warnings.push_back(known);
      warn(job_->options.on_warning, known);
    }
  }

  /// `about`, with our files under the names that the user knows.
  diagnostic renamed(const diagnostic& about) const {
    const auto file = known_names_.find(about.file());
    std::string message = about.message();
    for (const std::string& own : {store_->next(), store_->draft()}) {
      if (const std::size_t at = message.find(own); at != message.npos)
        message.replace(at, own.size(), job_->total);
    }
    for (std::size_t at = 0; (at = message.find(claimed_prefix, at)) != message.npos; ++at) {
      const std::size_t end =
          std::min(message.find_first_not_of("0123456789abcdefx-", at + claimed_prefix.size()), message.size());
      for (std::size_t start = 0; start <= at; ++start) {
        const auto known = known_names_.find(message.substr(start, end - start));
        if (known == known_names_.end()) continue;
        message.replace(at = start, end - start, known->second);
        break;
      }
    }
    return {about.code(), message, about.where(), file != known_names_.end() ? file->second : about.file(),
            about.remedies()};
  }

  const rolling_job* job_;
  const rolling_store<>* store_;
  file_format of_total_;
  merge_report* report_;
  std::string base_;  // What holds the sum so far, if anything does.
  std::map<std::string, std::string> known_names_;
};

#endif

}  // namespace profcore::inline v1::detail
