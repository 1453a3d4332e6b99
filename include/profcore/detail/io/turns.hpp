#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <utility>

#include "profcore/core/result.hpp"
#include "profcore/detail/base/function_ref.hpp"

namespace profcore::inline v1::detail {

/// While a thread holds it, no other takes a part or passes one on.
using turn = std::unique_lock<std::mutex>;

/// The loop of all parallel work whose order matters. Threads take turns at cutting a part from a source, work on
/// their parts side by side, and pass on the results in the source's order. No thread waits for another's part.
template <class Part>
class turns {
 public:
  turn wait() { return turn(guard_); }

  /// Every thread calls this. Each callback begins with the turn held, and so does the caller afterwards.
  /// `work(number)` takes the next part and then unlocks `held`. A thread may `pass_on` another's part.
  void take(turn& held, function_ref<bool()> has_more, function_ref<result<Part>(std::size_t)> work,
            function_ref<result<void>(std::size_t, Part&)> pass_on) {
    while (!has_failed_ && has_more()) {
      if (has_failed_) return;  // `has_more` may have given up the turn for a while.
      const std::size_t number = taken_++;
      result<Part> done = work(number);
      if (!held) held.lock();
      has_failed_ = has_failed_ || !done;
      waiting_.emplace(number, std::move(done));
      for (; status_ && !waiting_.empty() && waiting_.begin()->first == passed_; waiting_.erase(waiting_.begin())) {
        result<Part>& first = waiting_.begin()->second;
        status_ = first ? pass_on(passed_++, *first) : first.error();
        has_failed_ = has_failed_ || !status_;
      }
    }
  }

  /// The error that comes first in the source. All parts before it have been passed on, and none after it.
  const result<void>& status() const noexcept { return status_; }

 private:
  std::mutex guard_;
  std::map<std::size_t, result<Part>> waiting_;
  std::size_t taken_ = 0, passed_ = 0;
  result<void> status_;
  bool has_failed_ = false;
};

}  // namespace profcore::inline v1::detail
