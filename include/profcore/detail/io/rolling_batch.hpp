#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/base/hash.hpp"
#include "profcore/detail/io/rolling_store.hpp"
#include "profcore/io/inputs.hpp"
#include "profcore/io/rolling_merge.hpp"

namespace profcore::inline v1::detail {

/// What a rolling merge keeps from one pass to the next.
struct rolling_memory {
  std::string total;
  merge_step step;
  basic_merge_options options;
  /// Files that failed for a reason outside themselves, such as a missing executable. The next run tries them
  /// again.
  std::vector<rolling_journal::refusal> unlucky = {};
};

#if !defined(_WIN32)

/// One pass of `rolling_merge::consume`.
template <class = void>
class rolling_batch {
 public:
  rolling_batch(rolling_memory& memory, rolling_store<>& store) : memory_(&memory), store_(&store) {}

  result<merge_report> run(std::span<const merge_input> sources) {
    survey(sources);
    result<void> outcome = claims_.empty() ? result<void>{} : claim();
    if (outcome && !claims_.empty()) outcome = merge();
    if (outcome && !claims_.empty()) outcome = decide();
    const result<void> settled = store_->settle();
    if (!outcome || !settled) return outcome ? settled.error() : outcome.error();
    return std::move(report_);
  }

 private:
  struct claimed {
    std::size_t entry;  // In the report.
    std::string path, new_path, identity;
  };
  using claim_list = std::span<const claimed>;

  input_report& entry_of(const claimed& each) { return report_.inputs[each.entry]; }

  /// The total, what we keep beside it, and what another merge has claimed.
  bool is_ours(const std::string& path, const std::string& relative) const {
    const file_status file = os::status(path);
    const std::string name = path.substr(directory_of(path).size());
    const bool is_beside_a_total = directory_of(relative).ends_with(concat({rolling_store<>::folder_suffix, "/"}));
    return name.starts_with(rolling_store<>::own_prefix) ||
           (is_beside_a_total && (name == "next" || name == "journal")) ||
           (file.exists && total_.exists && file.inode == total_.inode && file.device == total_.device);
  }

  void survey(std::span<const merge_input> sources) {
    std::map<std::string, const rolling_journal::refusal*> refused;
    for (auto* list : {&store_->journal.bad, &memory_->unlucky}) {
      std::erase_if(*list, [&](const rolling_journal::refusal& each) {
        return identity_of(store_->resolved(each.path)) != each.identity;
      });
      for (const rolling_journal::refusal& each : *list) refused[each.path] = &each;
    }
    const auto warn_but_not_of_nothing = [&](const diagnostic& warning) {
      if (warning.code() != errc::empty) warn(memory_->options.on_warning, warning);
    };
    std::set<std::string> seen;
    for (const merge_input& source : sources) {
      for (const merge_input& file : expand_input(source.path, source.weight, warn_but_not_of_nothing)) {
        std::string relative = store_->relative(file.path), identity = identity_of(file.path);
        if (identity.empty() || is_ours(file.path, relative) || !seen.insert(relative).second) continue;
        input_report& entry = report_.inputs.emplace_back(input_report{file.path, file.weight});
        const file_status status = os::status(file.path);
        if (const auto known = refused.find(relative); known != refused.end()) {
          entry.fate = input_fate::failed;
          entry.error = diagnostic(known->second->code, known->second->message, {}, file.path);
        } else if (!status.is_regular) {
          entry.fate = input_fate::failed;
          entry.error = fail(errc::io, {"only regular files can be consumed"}).in_file(file.path);
        } else if (status.size == 0) {
          entry.fate = input_fate::empty;
        } else if (writers_of(file.path) != writers::some) {
          claims_.push_back({report_.inputs.size() - 1, std::move(relative), {}, {}});
        }
      }
    }
  }

  result<void> claim() {
    const std::string prefix =
        concat({rolling_store<>::own_prefix, "claimed-", os::process_id(), "-",
                hex{hash_text(new_hash_seed(), store_->total())}, "-", std::time(nullptr), "-"});
    for (claimed& each : claims_) {
      each.new_path = concat({directory_of(each.path), prefix, each.entry});
      store_->journal.claimed.push_back({each.path, each.new_path});
    }
    PROFCORE_DETAIL_TRY(store_->write_journal());
    bool is_unsure = false;
    std::erase_if(claims_, [&](claimed& each) {
      const std::string to = store_->resolved(each.new_path);
      if (!os::replace(store_->resolved(each.path), to)) {
        if (errno != ENOENT)
          refuse(each, system_failure("rename it, and so could not delete it", entry_of(each).path), each.path);
        return true;
      }
      // A program may have opened it just before.
      const writers found = writers_of(to);
      is_unsure |= found == writers::unknown;
      each.identity = identity_of(to);
      return found == writers::some;
    });
    if (is_unsure) {
      warn(memory_->options.on_warning,
           fail(errc::assumption,
                {"the system can't tell whether a program has these files open, so one that has not changed "
                 "for a second or two counts as finished; that is wrong in continuous mode"}));
    }
    return store_->sync_claims();
  }

  /// `about`, with claimed files under the names that the user knows.
  diagnostic renamed(const diagnostic& about, claim_list claims) {
    std::string file = about.file(), message = about.message();
    for (const claimed& each : claims) {
      const std::string hidden = store_->resolved(each.new_path);
      if (file == hidden) file = entry_of(each).path;
      const std::size_t at = message.find(hidden);
      if (at != message.npos && !is_digit(message[at + hidden.size()]))
        message.replace(at, hidden.size(), entry_of(each).path);
    }
    return {about.code(), message, about.where(), file == store_->next() ? memory_->total : file};
  }

  void refuse(const claimed& each, const diagnostic& error, const std::string& now_at) {
    entry_of(each).fate = input_fate::failed;
    entry_of(each).error = error;
    const errc code = error.code();
    const bool lies_in_file = code == errc::not_a_profile || code == errc::truncated || code == errc::malformed;
    (lies_in_file ? store_->journal.bad : memory_->unlucky)
        .push_back({each.path, identity_of(store_->resolved(now_at)), code,
                    diagnostic(code, error.message(), error.where()).text()});
  }

  /// Writes the sum of the total and `claims` as `next`. The total is the first input of `account`, if it exists.
  result<void> try_merge(claim_list claims, merge_report& account, std::vector<diagnostic>& warnings) {
    std::vector<merge_input> inputs;
    if (total_.exists) inputs.push_back({store_->total()});
    for (const claimed& each : claims) inputs.push_back({store_->resolved(each.new_path), entry_of(each).weight});
    basic_merge_options options = memory_->options;
    options.fail_on = failure_mode::warn;
    options.max_lost_percent = 100;
    options.report = &account;
    options.on_warning = [&](const diagnostic& warning) { warnings.push_back(warning); };
    return memory_->step(inputs, options, store_->next());
  }

  static bool is_clash(const result<void>& outcome) {
    return !outcome &&
           (outcome.error().code() == errc::incompatible || outcome.error().code() == errc::wrong_family);
  }

  /// Which of two clashing inputs a merge blames depends on its threads. Halving finds those that clash with the
  /// total.
  void refuse_clashes(claim_list claims) {
    merge_report account;
    std::vector<diagnostic> ignored;
    const result<void> outcome = try_merge(claims, account, ignored);
    if (!is_clash(outcome)) return;
    if (claims.size() == 1) {
      const diagnostic cause = renamed(outcome.error(), claims);
      return refuse(claims[0],
                    cause.file() == entry_of(claims[0]).path
                        ? cause
                        : diagnostic(cause.code(), cause.text(), {}, entry_of(claims[0]).path),
                    claims[0].new_path);
    }
    refuse_clashes(claims.first(claims.size() / 2));
    refuse_clashes(claims.subspan(claims.size() / 2));
  }

  /// Leaves in `claims_` those that `next` holds.
  result<void> merge() {
    merge_report account;
    std::vector<diagnostic> warnings;
    result<void> outcome = try_merge(claims_, account, warnings);
    if (is_clash(outcome) && total_.exists) {
      refuse_clashes(claims_);
      std::erase_if(claims_, [&](const claimed& each) { return entry_of(each).error.has_value(); });
      warnings.clear();
      outcome = try_merge(claims_, account, warnings);
    }
    const std::size_t first = total_.exists ? 1 : 0;
    const bool is_accounted = account.inputs.size() == first + claims_.size();
    if (is_accounted && total_.exists && account.inputs[0].error) return *account.inputs[0].error;
    const bool adds_nothing =
        is_accounted && account.lost() + account.count(input_fate::merged) == account.inputs.size() &&
        std::none_of(account.inputs.begin() + static_cast<std::ptrdiff_t>(first), account.inputs.end(),
                     [](const input_report& each) { return each.fate == input_fate::merged; });
    if (!outcome && !(adds_nothing && outcome.error().code() == errc::empty))
      return renamed(outcome.error(), claims_);
    if (!is_accounted)
      return fail(errc::invalid_argument,
                  {"the merge step must merge its inputs with the options that it is given"});

    std::set<std::string> lost;
    for (std::size_t i = 0; i < claims_.size(); ++i) {
      const input_report& found = account.inputs[first + i];
      input_report& entry = entry_of(claims_[i]);
      entry.info = found.info;
      entry.fate = found.fate;
      for (const diagnostic& warning : found.warnings) entry.warnings.push_back(renamed(warning, {&claims_[i], 1}));
      if (found.fate == input_fate::merged) continue;
      lost.insert(found.path);
      refuse(claims_[i],
             found.error ? renamed(*found.error, claims_)
                         : fail(errc::not_a_profile, {"the file holds no profile"}).in_file(entry.path),
             claims_[i].new_path);
    }
    // The report has the losses, so the warnings about them are not passed on.
    for (const diagnostic& warning : warnings) {
      const bool is_tally = !lost.empty() && warning.code() == errc::data_loss &&
                            warning.message().find(" used, ") != std::string::npos;
      if (lost.contains(warning.file()) || is_tally || adds_nothing) continue;
      const diagnostic known = renamed(warning, claims_);
      if (warning.file().empty()) report_.warnings.push_back(known);
      warn(memory_->options.on_warning, known);
    }
    report_.conflicts = std::move(account.conflicts);
    std::erase_if(claims_, [&](const claimed& each) { return entry_of(each).fate != input_fate::merged; });
    return {};
  }

  result<void> decide() {
    const auto is_untouched = [&](const claimed& each) {
      const std::string path = store_->resolved(each.new_path);
      return writers_of(path) != writers::some && identity_of(path) == each.identity;
    };
    if (!std::all_of(claims_.begin(), claims_.end(), is_untouched)) {
      for (const claimed& each : claims_) entry_of(each).fate = input_fate::not_read;
      return {};
    }
    PROFCORE_DETAIL_TRY(store_->prepare_next(memory_->options.on_warning));
    rolling_journal& journal = store_->journal;
    const rolling_journal before = journal;
    for (const claimed& each : claims_) journal.merged.push_back(each.new_path);
    const std::set<std::string> merged(journal.merged.begin(), journal.merged.end());
    std::erase_if(journal.claimed,
                  [&](const rolling_journal::claim& each) { return merged.contains(each.new_path); });
    result<void> outcome = store_->write_journal();
    if (!store_->is_written()) journal = before;
    return outcome;
  }

  rolling_memory* memory_;
  rolling_store<>* store_;
  file_status total_ = os::status(store_->total());
  merge_report report_;
  std::vector<claimed> claims_;
};

#endif

}  // namespace profcore::inline v1::detail
