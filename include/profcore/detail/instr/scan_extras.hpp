#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/heap/stored_heap.hpp"

namespace profcore::inline v1::instr::detail {

/// What a scan is told, and learns, besides the records and the metadata.
struct scan_extras {
  std::uint64_t file_size = 0;  // If the caller knows it.
  // These are set before the first record.
  std::size_t expected_records = 0;  // A guess that the file has room for, or 0.
  bool is_ir = false;
  bool states_level = false;  // Whether a text header says front end or IR.
  // These are set at the end.
  std::vector<std::string> target_names = {};
  stored_heap heap = {};
};

}  // namespace profcore::inline v1::instr::detail
