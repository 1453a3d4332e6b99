#pragma once

// The parsers of the narrow headers are compiled once, and hand over records in batches. The user's sink is
// inlined into the loop over a batch.

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/io/erased.hpp"

namespace profcore::inline v1::detail {

template <class Record>
using batch_sink_ref = function_ref<result<void>(std::span<const Record>)>;

template <class Record, record_sink<Record> Take>
auto batch_sink(Take& take) {
  return [&take](std::span<const Record> batch) -> result<void> {
    for (const Record& each : batch) PROFCORE_DETAIL_TRY(deliver(take, each));
    return {};
  };
}

template <class Record>
class batcher {
 public:
  explicit batcher(batch_sink_ref<Record> take) noexcept : take_(take) {}

  /// `parts` counts the record's lines or blocks, so that large records don't wait.
  result<void> add(Record each, std::size_t parts = 0) {
    held_.push_back(std::move(each));
    parts_ += parts + 1;
    return parts_ < 128 ? result<void>{} : flush();
  }

  /// The records before a fault in the input are handed over too.
  template <class T>
  result<T> finish(result<T> parsed) {
    PROFCORE_DETAIL_TRY(flush());
    return parsed;
  }

 private:
  result<void> flush() {
    result<void> taken = take_(held_);
    held_.clear();
    parts_ = 0;
    return taken;
  }

  batch_sink_ref<Record> take_;
  std::vector<Record> held_;
  std::size_t parts_ = 0;
};

}  // namespace profcore::inline v1::detail
