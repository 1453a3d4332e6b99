#pragma once

#if !defined(_WIN32)

#include <map>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/io/files/input_lister.hpp"
#include "profcore/detail/io/rolling/open_files.hpp"
#include "profcore/detail/io/rolling/rules.hpp"
#include "profcore/detail/io/rolling/store.hpp"
#include "profcore/io/rolling_merge.hpp"

namespace profcore::inline v1::detail {

/// A file that a pass means to consume.
struct fresh_file {
  std::size_t entry;  ///< In the report.
  /// As the journal has them. There are several if it has hard links, and all go at once.
  std::vector<rolling_journal::claim> names;
  std::string stamp;  ///< From before the survey looked into it.
};

/// Why a file with these writers stays for now, if it does.
inline pass_reason reason_to_wait(writers found, consume_pass pass) noexcept {
  if (found == writers::some) return pass_reason::being_written;
  return found == writers::unknown && pass != consume_pass::last ? pass_reason::may_be_open : pass_reason::none;
}

inline void pass_over(input_report& entry, pass_reason reason) noexcept {
  entry.fate = input_fate::passed_over;
  entry.reason = reason;
}

/// Looks at all that the sources lead to, and changes nothing.
template <class = void>
class rolling_survey {
 public:
  using refusals = std::map<std::string, const rolling_journal::refusal*>;

  rolling_survey(rolling_store<>& store, refusals refused, profile_family family, consume_pass pass)
      : store_(&store), refused_(std::move(refused)), family_(family), pass_(pass) {}

  /// Enters every file in `account`, and returns those to consume.
  result<std::vector<fresh_file>> run(std::span<const merge_input> sources, std::vector<input_report>& account) {
    const warning_handler silence;
    input_lister<> lister(links::list, silence);
    for (const merge_input& each : sources) lister.add(each);
    result<input_list> listed = lister.finish();
    if (!listed) return std::move(listed).error();
    for (const merge_input& each : listed->inputs) PROFCORE_DETAIL_TRY(add_input(each, account));
    for (input_report& each : listed->passed_over) {
      if (each.reason == pass_reason::same_file) add_other_name(each.path);
      account.push_back(std::move(each));
    }
    std::vector<fresh_file> chosen;
    for (found_file& each : files_) {
      std::string stamp = stamp_of(account[each.entry].path);
      if (!may_consume(each, account[each.entry])) continue;
      fresh_file& fresh = chosen.emplace_back(fresh_file{each.entry, {}, std::move(stamp)});
      for (const std::string& name : each.names) fresh.names.push_back({name, {}});
    }
    return chosen;
  }

 private:
  struct found_file {
    std::size_t entry;
    file_status status;
    std::set<std::string> names;
  };

  result<void> add_input(const merge_input& input, std::vector<input_report>& account) {
    const file_status status = os::status(input.path);
    if (!status.exists && errno == ENOENT) return {};
    if (status.is_regular) {
      const auto [known, is_new] = places_.try_emplace(identify(input.path, status), files_.size());
      if (!is_new) {
        if (account[files_[known->second].entry].weight != input.weight)
          return fail(errc::invalid_argument, {"a file is consumed once, so it can't have two weights"})
              .in_file(input.path);
        add_other_name(input.path);
        account.push_back({.path = input.path, .fate = input_fate::passed_over, .reason = pass_reason::same_file});
        return {};
      }
    }
    files_.push_back({account.size(), status, {store_->relative(input.path)}});
    account.push_back({input.path, input.weight});
    return {};
  }

  void add_other_name(const std::string& path) {
    const auto known = places_.find(identify(path, os::status(path)));
    if (known != places_.end()) files_[known->second].names.insert(store_->relative(path));
  }

  /// Otherwise `entry` says why not.
  bool may_consume(const found_file& file, input_report& entry) {
    const auto refuse = [&](const diagnostic& error) {
      entry.fate = input_fate::failed;
      entry.error = error.in_file(entry.path);
      return false;
    };
    const auto leave = [&](pass_reason reason) { return pass_over(entry, reason), false; };
    if (file.status.exists && !file.status.is_regular && !file.status.is_directory)
      return refuse(fail(errc::io, {"only regular files can be consumed"}));
    if (total_.exists && identify(entry.path, file.status) == identify(store_->total(), total_))
      return leave(pass_reason::own_output);
    if (const auto known = refused_.find(*file.names.begin()); known != refused_.end())
      return refuse({known->second->code, known->second->message, {}, {}, known->second->remedies});
    if (file.status.is_regular && file.status.size == 0) {
      // A marker such as .gitkeep is no run that was killed.
      if (file_name_of(entry.path).starts_with('.')) return leave(pass_reason::not_fresh);
      entry.fate = input_fate::empty;
      return false;
    }
    const result<bool> fresh = is_fresh(entry.path, family_);
    if (fresh && !*fresh) return leave(pass_reason::not_fresh);
    if (!fresh && stamp_of(entry.path).empty() && errno == ENOENT) return leave(pass_reason::rolling_merge);
    for (const std::string& name : file.names) {
      const pass_reason wait = reason_to_wait(writers_.of(store_->resolved(name)), pass_);
      if (wait != pass_reason::none) return leave(wait);
    }
    // A name that the walk has missed would bring the same counts again.
    if (fresh && file.names.size() < file.status.links && pass_ != consume_pass::last)
      return leave(pass_reason::may_be_open);
    return fresh || refuse(fresh.error());
  }

  rolling_store<>* store_;
  refusals refused_;
  profile_family family_;
  consume_pass pass_;
  file_status total_ = os::status(store_->total());
  writer_check<> writers_;
  std::vector<found_file> files_;
  std::map<file_identity, std::size_t> places_;
};

}  // namespace profcore::inline v1::detail

#endif
