#pragma once

#include <map>
#include <set>
#include <tuple>

#include "profcore/detail/io/files/directory_walk.hpp"
#include "profcore/detail/io/rolling/journal.hpp"
#include "profcore/io/input_list.hpp"

namespace profcore::inline v1::detail {

/// The rule of `list_inputs`. With `links::list`, a link to a file is passed over.
template <class = void>
class input_lister {
 public:
  input_lister(links rule, const warning_handler& on_warning) : rule_(rule), on_warning_(&on_warning) {}

  void add(const merge_input& operand) {
    const file_status status = operand.path == "-" ? file_status{} : os::status(operand.path);
    std::error_code ignored;
    if (!status.is_directory) {
      const bool is_link = rule_ == links::list && std::filesystem::is_symlink(to_path(operand.path), ignored);
      return note(operand, status, is_link ? way::linked : way::named);
    }
    // As in LLVM, a directory that is named again counts again. What is deleted never does.
    const std::size_t round =
        rule_ == links::list ? 0 : times_named_[(to_path(operand.path) / "").lexically_normal()]++;
    std::vector<walked_file> files = directory_walk<>::list(operand.path, rule_, *on_warning_);
    if (files.empty()) warn(*on_warning_, {errc::empty, "the directory holds no files", {}, operand.path});
    for (walked_file& each : files) {
      const file_status file = os::status(each.path);
      note({std::move(each.path), operand.weight}, file, each.is_link ? way::linked : way::found, round);
    }
  }

  void add_output(const std::string& path) {
    const file_status status = path == "-" ? os::status(1) : os::status(path);
    if (status.is_regular) outputs_.insert(identify(path, status));
  }

  result<input_list> finish() {
    input_list list;
    for (candidate& each : candidates_) {
      if (each.reason == pass_reason::none && each.reached != way::named && each.best_name != nullptr)
        PROFCORE_DETAIL_TRY(judge_found(each));
      if (each.reason == pass_reason::none) {
        list.inputs.push_back(each.input);
        list.is_named.push_back(each.reached == way::named);
      } else {
        list.passed_over.push_back({.path = each.input.path,
                                    .weight = each.input.weight,
                                    .fate = input_fate::passed_over,
                                    .reason = each.reason});
      }
    }
    return list;
  }

 private:
  /// Of a file's names, the one that comes first here stands for it.
  enum class way : std::uint8_t { named, found, linked };
  using name_table = std::map<std::pair<file_identity, std::size_t>, std::size_t>;

  struct candidate {
    merge_input input;
    way reached;
    pass_reason reason = pass_reason::none;
    const name_table::value_type* best_name = nullptr;
  };

  void note(merge_input input, const file_status& status, way reached, std::size_t round = 0) {
    const std::size_t index = candidates_.size();
    candidate& added = candidates_.emplace_back(candidate{std::move(input), reached});
    if (is_of_rolling_merge(added.input.path)) {
      added.reason = pass_reason::rolling_merge;
    } else if (reached == way::linked && rule_ == links::list) {
      added.reason = pass_reason::link;
    } else if (status.is_regular) {
      auto& best = *best_names_.try_emplace({identify(added.input.path, status), round}, index).first;
      const candidate& rival = candidates_[best.second];
      if (std::tie(reached, added.input.path) < std::tie(rival.reached, rival.input.path)) best.second = index;
      added.best_name = &best;
    }
  }

  result<void> judge_found(candidate& each) const {
    const candidate& best = candidates_[each.best_name->second];
    if (best.reached != way::named && outputs_.contains(each.best_name->first.first)) {
      each.reason = pass_reason::own_output;
    } else if (&best != &each) {
      each.reason = pass_reason::same_file;
      if (best.reached == way::named || best.input.weight == each.input.weight) return {};
      return fail(errc::invalid_argument, {"directories with the weights ", best.input.weight, " and ",
                                           each.input.weight, " both lead to this file; name it with one weight"})
          .in_file(each.input.path);
    }
    return {};
  }

  links rule_;
  const warning_handler* on_warning_;
  std::vector<candidate> candidates_;
  name_table best_names_;  // By file and round.
  std::map<std::filesystem::path, std::size_t> times_named_;
  std::set<file_identity> outputs_;
};

}  // namespace profcore::inline v1::detail
