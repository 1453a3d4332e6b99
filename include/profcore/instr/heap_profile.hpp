#pragma once

// A heap profile (MemProf): where a program allocates memory, and how it uses what it gets.

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/io/file_format.hpp"

namespace profcore::inline v1::instr {

/// In place of the index of a frame: the end of a call stack.
inline constexpr std::uint32_t no_frame = ~std::uint32_t{0};

/// One level of a call stack. A stack is the index of its innermost frame in `heap_profile::frames`.
struct heap_frame {
  std::uint64_t function = 0;       ///< Its `name_hash`.
  std::uint32_t line_offset = 0;    ///< Of the call, from the function's first line.
  std::uint32_t column = 0;         ///< Of the call.
  bool is_inlined = false;          ///< Whether the function was inlined into its caller.
  std::uint32_t caller = no_frame;  ///< The index of the next frame outwards, which is smaller than this one's.

  friend bool operator==(const heap_frame&, const heap_frame&) = default;
};

/// What was measured of the blocks that one call stack allocated. A compiler uses the first four. Sizes are in
/// bytes and times in milliseconds. A density is accesses for 100 bytes, and a lifetime density is that for a
/// second.
struct heap_figures {
  std::uint64_t blocks = 0, total_size = 0, total_lifetime = 0, total_lifetime_density = 0;
  std::uint64_t total_accesses = 0, min_accesses = 0, max_accesses = 0;
  std::uint64_t min_size = 0, max_size = 0, min_lifetime = 0, max_lifetime = 0;
  std::uint64_t total_density = 0, min_density = 0, max_density = 0;
  std::uint64_t min_lifetime_density = 0, max_lifetime_density = 0;
  std::uint64_t last_allocated_at = 0, last_freed_at = 0;  ///< Since the program started.
  std::uint64_t last_allocating_cpu = 0, last_freeing_cpu = 0;
  std::uint64_t migrations = 0;  ///< Blocks that another processor freed.
  /// Blocks that overlap the previous one in time, or share its allocating or its freeing processor.
  std::uint64_t lifetime_overlaps = 0, same_allocating_cpu = 0, same_freeing_cpu = 0;
  std::uint64_t data_type = 0;
  std::uint64_t histogram_size = 0;

  friend auto operator<=>(const heap_figures&, const heap_figures&) = default;
};

/// The allocations of one call stack in one run.
struct heap_allocation {
  std::uint32_t stack = no_frame;
  heap_figures figures = {};
  /// The accesses to each 8 bytes of a block. Only raw profiles from `-memprof-histogram` hold them.
  std::vector<std::uint64_t> histogram = {};
};

/// A call that leads to an allocation. Its stack ends at the first frame that is not inlined.
struct heap_call {
  std::uint32_t stack = no_frame;
  std::vector<std::uint64_t> callees = {};  ///< The known targets of an indirect call, by `name_hash`.
};

/// What a compiler looks up for one function. An allocation in inlined code is listed for each function that holds
/// it.
struct heap_function {
  std::uint64_t name_hash = 0;
  std::vector<heap_allocation> allocations = {};
  std::vector<heap_call> calls = {};
};

/// How often a static variable or a string literal was accessed.
struct data_access {
  /// Where it is defined.
  struct place {
    std::string file = {};
    std::uint32_t line = 0;

    friend auto operator<=>(const place&, const place&) = default;
  };

  std::string symbol = {};         ///< Empty for a literal.
  std::uint64_t literal_hash = 0;  ///< Of a literal's text.
  std::uint64_t count = 0;
  std::vector<place> places = {};
};

/// A stretch of code that was loaded during a run.
struct code_segment {
  std::string build_id = {};  ///< Bytes, not hex.
  std::uint64_t start = 0, end = 0;
  std::uint64_t load_offset = 0;  ///< What the loader added to the binary's addresses.

  friend bool operator==(const code_segment&, const code_segment&) = default;
};

/// All of it, in the order of its file.
struct heap_profile {
  std::vector<heap_frame> frames = {};
  std::vector<heap_function> functions = {};
  /// Static data that was accessed, and that which is known not to be. Other tools supply these, as YAML.
  std::vector<data_access> data_accesses = {};
  std::vector<std::string> cold_symbols = {};
  std::vector<std::uint64_t> cold_literal_hashes = {};

  file_format format = file_format::unknown;
  std::uint32_t version = 0;     ///< Of the raw format, or of the indexed file's section.
  bool has_all_figures = false;  ///< Otherwise only the first four are known.
  /// Only a raw profile has these: its code, the names of its functions, and how many call stacks it kept.
  std::vector<code_segment> segments = {};
  std::vector<std::string> function_names = {};
  std::uint64_t raw_stacks = 0;
};

}  // namespace profcore::inline v1::instr
