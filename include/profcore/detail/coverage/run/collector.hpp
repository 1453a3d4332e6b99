#pragma once

// Taking the raw profiles of a run away from the processes that write them.
#if !defined(_WIN32)

#include <set>
#include <string>
#include <vector>

#include "profcore/detail/coverage/run/layout.hpp"
#include "profcore/detail/coverage/run/raw_sums.hpp"
#include "profcore/detail/coverage/run/stragglers.hpp"
#include "profcore/detail/io/rolling/open_files.hpp"
#include "profcore/detail/io/share_out.hpp"

namespace profcore::inline v1::coverage::detail::run {

template <class = void>
class collector {
 public:
  explicit collector(std::string place) : directory(std::move(place)) {}

  /// A process may have looked its file up and not yet opened it, so a file is read one pass after it is renamed.
  /// No directory is removed until the end, since a forked child writes to its parent's.
  result<void> collect() {
    PROFCORE_DETAIL_TRY(add_claimed(one_thread));
    is_summing_ = true;
    return claim(directory);
  }

  result<void> finish(executor_ref threads) {
    wait_for_stragglers(directory);
    for (const std::string& place : places_of(directory)) PROFCORE_DETAIL_TRY(claim(place));
    PROFCORE_DETAIL_TRY(add_claimed(threads));
    PROFCORE_DETAIL_TRY(sums_.store());
    // What is then empty is of a process that wrote nothing.
    const std::vector<std::string> served(served_.begin(), served_.end());
    share_out(threads, served.size(), [&](std::size_t i) { ::rmdir(served[i].c_str()); });
    return {};
  }

  const std::string directory;

 private:
  /// The new name is also no longer that of a pool, which programs of one layout would have shared.
  result<void> claim(const std::string& place) {
    for (const std::string& process : entries_of(place + "/llvm")) {
      for (const std::string& path : entries_of(process)) {
        if (base_name(path).find('_') == std::string_view::npos) continue;
        std::string claimed = concat({process, "/", ++claims_, ".profraw"});
        if (::rename(path.c_str(), claimed.c_str()) != 0) return system_failure("rename", path);
        served_.insert(process);
        if (is_summing_ && place == directory) claimed_.push_back(std::move(claimed));
      }
    }
    return {};
  }

  /// Under `%m` a writer holds a lock, so where the system can't say more, a file without one is finished.
  result<void> add_claimed(executor_ref threads) {
    writer_check<> check;
    std::vector<std::string> waiting, taken;
    for (std::string& path : claimed_) {
      if (check.of(path) == writers::some) {
        waiting.push_back(std::move(path));
        continue;
      }
      const result<bool> is_taken = sums_.add(path);
      if (!is_taken) return is_taken.error();
      if (*is_taken) taken.push_back(std::move(path));
    }
    share_out(threads, taken.size(), [&](std::size_t i) { os::remove(taken[i]); });
    claimed_ = std::move(waiting);
    return {};
  }

  raw_sums<> sums_;
  std::vector<std::string> claimed_;
  std::set<std::string> served_;  // The directories of processes that have written.
  std::uint64_t claims_ = 0;
  bool is_summing_ = false;
};

}  // namespace profcore::inline v1::coverage::detail::run

#endif
