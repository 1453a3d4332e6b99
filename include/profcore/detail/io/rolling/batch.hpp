#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "profcore/detail/base/hash.hpp"
#include "profcore/detail/io/rolling/sum.hpp"

namespace profcore::inline v1::detail {

/// What a rolling merge keeps from one pass to the next.
struct rolling_memory : rolling_job {
  /// Files that failed for a reason outside themselves, such as a missing executable. The next run tries them
  /// again.
  std::vector<rolling_journal::refusal> unlucky = {};
};

#if !defined(_WIN32)

/// One pass of `rolling_merge::consume`, through the steps that `rolling_store` lists.
template <class = void>
class rolling_batch {
 public:
  rolling_batch(rolling_memory& memory, rolling_store<>& store, file_format of_total, consume_pass pass)
      : memory_(&memory), store_(&store), of_total_(of_total), pass_(pass) {}

  result<merge_report> run(std::span<const merge_input> sources) {
    PROFCORE_DETAIL_TRY(store_->transact([&]() -> result<void> {
      result<std::vector<fresh_file>> found =
          rolling_survey<>(*store_, standing_refusals(), memory_->consumed, pass_).run(sources, report_.inputs);
      if (!found) return std::move(found).error();
      files_ = *std::move(found);
      if (!files_.empty()) PROFCORE_DETAIL_TRY(claim());
      if (!files_.empty()) PROFCORE_DETAIL_TRY(merge());
      return files_.empty() ? result<void>{} : decide();
    }));
    return std::move(report_);
  }

 private:
  input_report& entry_of(const fresh_file& each) { return report_.inputs[each.entry]; }

  /// Forgets the bad files that have changed since. What is no profile at all is for the survey to judge.
  typename rolling_survey<>::refusals standing_refusals() {
    std::erase_if(store_->journal.bad, [](const auto& each) { return each.code == errc::not_a_profile; });
    typename rolling_survey<>::refusals refused;
    for (auto* list : {&store_->journal.bad, &memory_->unlucky}) {
      std::erase_if(*list, [&](const auto& each) { return stamp_of(store_->resolved(each.path)) != each.stamp; });
      for (const rolling_journal::refusal& each : *list) refused[each.path] = &each;
    }
    return refused;
  }

  void remember_failure(const fresh_file& file) {
    const diagnostic& error = *entry_of(file).error;
    const bool lies_in_file = error.code() == errc::truncated || error.code() == errc::malformed;
    (lies_in_file ? store_->journal.bad : memory_->unlucky)
        .push_back({file.names[0].path, file.stamp, error.code(),
                    diagnostic(error.code(), error.message(), error.where()).text(), error.remedies()});
  }

  result<void> claim() {
    const std::string prefix =
        concat({claimed_prefix, os::process_id(), "-", hex{hash_text(new_hash_seed(), store_->total())}, "-",
                std::time(nullptr), "-"});
    std::vector<rolling_journal::claim>& listed = store_->journal.claimed;
    for (fresh_file& file : files_) {
      for (rolling_journal::claim& name : file.names) {
        name.new_path = concat({directory_of(name.path), prefix, listed.size()});
        listed.push_back(name);
      }
    }
    PROFCORE_DETAIL_TRY(store_->write_journal());
    std::erase_if(files_, [&](fresh_file& file) { return !hide(file); });
    // A program may have opened a file, or put another in its place, since the survey.
    writer_check<> writing;
    std::erase_if(files_, [&](const fresh_file& file) { return !is_finished(file, writing); });
    return store_->sync_claims();
  }

  bool hide(const fresh_file& file) {
    return std::ranges::all_of(file.names, [&](const rolling_journal::claim& name) {
      if (os::replace(store_->resolved(name.path), store_->resolved(name.new_path))) return true;
      if (errno == ENOENT) return pass_over(entry_of(file), pass_reason::rolling_merge), false;
      entry_of(file).error = system_failure("rename it, and so could not delete it", entry_of(file).path);
      entry_of(file).fate = input_fate::failed;
      return false;
    });
  }

  /// Whether the claimed file is as the survey saw it, and will stay so. Otherwise it is passed over.
  bool is_finished(const fresh_file& file, writer_check<>& writing) {
    return std::ranges::all_of(file.names, [&](const rolling_journal::claim& name) {
      const std::string path = store_->resolved(name.new_path);
      pass_reason wait = reason_to_wait(writing.of(path), pass_);
      if (wait == pass_reason::none && stamp_of(path) != file.stamp) wait = pass_reason::being_written;
      if (wait != pass_reason::none) pass_over(entry_of(file), wait);
      return wait == pass_reason::none;
    });
  }

  /// Leaves in `files_` those that `next` holds. If one of them has changed meanwhile, the rest are summed again.
  result<void> merge() {
    PROFCORE_DETAIL_TRY(store_->note_total());
    for (bool has_changed = true; has_changed && !files_.empty();) {
      report_.conflicts.clear();
      PROFCORE_DETAIL_TRY(rolling_sum<>(*memory_, *store_, of_total_, report_).run(files_));
      std::erase_if(files_, [&](const fresh_file& file) {
        return entry_of(file).fate != input_fate::merged && (remember_failure(file), true);
      });
      writer_check<> writing;
      has_changed = std::erase_if(files_, [&](const fresh_file& file) { return !is_finished(file, writing); }) != 0;
    }
    return {};
  }

  result<void> decide() {
    PROFCORE_DETAIL_TRY(store_->prepare_next(memory_->options.on_warning));
    PROFCORE_DETAIL_TRY(store_->check_total_is_as_noted());
    std::vector<std::string>& merged = store_->journal.merged;
    for (const fresh_file& file : files_) {
      for (const rolling_journal::claim& name : file.names) merged.push_back(name.new_path);
    }
    result<void> outcome = store_->write_journal();
    if (!store_->is_written()) merged.clear();
    return outcome;
  }

  rolling_memory* memory_;
  rolling_store<>* store_;
  file_format of_total_;
  consume_pass pass_;
  merge_report report_;
  std::vector<fresh_file> files_;
};

#endif

}  // namespace profcore::inline v1::detail
