#pragma once

// The options of every reader, and the executables that some raw profiles need.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/instr/profiled_binary.hpp"

namespace profcore::inline v1::instr {

/// What a correlated raw profile leaves out: which function each of its counters belongs to.
struct executable {
  /// Where one function keeps its counts.
  struct function {
    std::string name = {};
    std::uint64_t hash = 0;
    std::uint64_t counter_offset = 0;  ///< In bytes, from the start of the counter section.
    std::uint32_t counters = 0;
    std::uint64_t bitmap_offset = 0;
    std::uint32_t bitmap_bytes = 0;
    /// From debug information, and only with `load_executable_with_sources`.
    std::string symbol = {}, file = {};
    std::uint32_t line = 0;
  };

  std::string path = {};
  std::string build_id = {};               ///< Bytes, not hex; empty if it has none.
  std::uint64_t counter_section_size = 0;  ///< In bytes.
  std::vector<function> functions = {};
  /// Only on ELF systems does every run record the build id. Elsewhere a profile without one may be this program's.
  bool runs_may_lack_build_id = false;
};

/// Gives the executable that has a build id, in bytes, or says why there is none. The executable lasts as long as
/// the finder. Several threads may call it at once.
using executable_finder =
    std::function<result<const executable*>(std::string_view build_id, const profcore::read_options& options)>;

/// How to read an instrumentation profile.
struct read_options {
  profcore::limits limits = {};
  warning_handler on_warning = {};
  /// A correlated raw profile finds its own among these by build id. They must outlive the reading.
  std::span<const executable> executables = {};
  /// Asked for those that are not among them, such as `search_directories`.
  executable_finder find_executable = {};
  /// A raw heap profile finds its program and libraries among these by build id. They must outlive the reading.
  std::span<const profiled_binary> profiled_binaries = {};
};

}  // namespace profcore::inline v1::instr
