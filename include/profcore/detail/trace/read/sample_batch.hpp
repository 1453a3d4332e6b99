#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/trace/read/record_sinks.hpp"

namespace profcore::inline v1::trace::detail {

/// Holds a parser's samples until there are enough for the sink's loop, or until another record follows them.
template <address_width IntPtrT>
class sample_batch {
 public:
  explicit sample_batch(sample_sink_ref<IntPtrT> take) noexcept : sink_(take) {}

  /// Where the parser writes up to `count` branches of the next sample.
  branch<IntPtrT>* room_for(std::size_t count) {
    if (branches_.size() < branches_used_ + count) branches_.resize(branches_used_ + count);
    return branches_.data() + branches_used_;
  }

  /// Its branches are in that room already. Its frames and text are copied.
  result<void> add(const branch_sample<IntPtrT>& taken) {
    samples_.push_back(taken);
    branches_used_ += taken.branches.size();
    frames_.insert(frames_.end(), taken.frames.begin(), taken.frames.end());
    if (!taken.leaf_file.empty()) text_ += taken.leaf_file;
    return samples_.size() + branches_used_ + frames_.size() + text_.size() < enough ? result<void>{} : flush();
  }

  /// A `mapping`, a `process_start` or a `file_identity`.
  template <class Event>
  result<void> operator()(const Event& event) {
    PROFCORE_DETAIL_TRY(flush());
    return sink_(event);
  }

  /// The samples before a fault in the input are handed over too.
  result<void> flush_before(result<void> parsed) {
    PROFCORE_DETAIL_TRY(flush());
    return parsed;
  }

 private:
  static constexpr std::size_t enough = 256;  // A batch stays in the first-level cache.

  result<void> flush() {
    // The buffers may have moved while they were filled, so the samples are pointed at them only now.
    const branch<IntPtrT>* branches = branches_.data();
    const IntPtrT* frames = frames_.data();
    const char* text = text_.data();
    const auto point = []<class View>(View& view, auto*& next) {
      view = View(std::exchange(next, next + view.size()), view.size());
    };
    for (branch_sample<IntPtrT>& each : samples_) {
      point(each.branches, branches);
      point(each.frames, frames);
      point(each.leaf_file, text);
    }
    result<void> taken = sink_.take(samples_);
    samples_.clear();
    frames_.clear();
    text_.clear();
    branches_used_ = 0;
    return taken;
  }

  sample_sink_ref<IntPtrT> sink_;
  std::vector<branch_sample<IntPtrT>> samples_;
  std::vector<branch<IntPtrT>> branches_;
  std::size_t branches_used_ = 0;
  std::vector<IntPtrT> frames_;
  std::string text_;
};

}  // namespace profcore::inline v1::trace::detail
