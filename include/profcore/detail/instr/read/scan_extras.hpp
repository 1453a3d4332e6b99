#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/instr/heap/stored_heap.hpp"
#include "profcore/detail/instr/lanes.hpp"
#include "profcore/instr/record.hpp"

namespace profcore::inline v1::instr::detail {

/// Who found a record, and where. One lane reads all of a block, and blocks are numbered in the order of the file.
struct scan_place {
  std::size_t lane = 0;
  std::uint64_t block = 0;
};

using lane_sink = function_ref<result<void>(const record&, scan_place)>;

/// What a scan is told, and learns, besides the records and the metadata.
struct scan_extras {
  explicit scan_extras(const stream_ref& from, executor_ref executor = one_thread)
      : threads(executor, from.file() == nullptr ? SIZE_MAX
                                                 : to_size(std::min<std::uint64_t>(
                                                       from.file()->size().value_or(max_u64) / 128, SIZE_MAX))) {}

  lanes threads;
  bool refuses_impossible_counts = false;  // In a raw profile.

  // These are set before the first record.
  bool is_ir = false;
  bool states_level = false;  // Whether a text header says front end or IR.

  // These are set at the end.
  std::vector<std::string> target_names;
  stored_heap heap;
};

}  // namespace profcore::inline v1::instr::detail
