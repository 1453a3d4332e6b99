// A binary's blocks, and the source that each instruction comes from.
#pragma once

#include <cstdint>
#include <vector>

#include "profcore/detail/stale/sample/source_index.hpp"

namespace profcore::inline v1::stale::detail {

/// A function, or one inlined copy of it.
struct code_scope {
  std::uint32_t function = 0;       ///< In the `source_index`.
  std::uint32_t caller = no_index;  ///< The scope that it is inlined into, which comes earlier.
  line_location at = {};            ///< Of the call.
  index_list inlinees = {};
};

/// A place in one scope: what a line of a profile counts.
struct code_site {
  std::uint32_t scope = 0;
  line_location at = {};
};

struct code_step {
  std::uint32_t site = no_index;    ///< None for an instruction without a line.
  std::uint32_t callee = no_index;  ///< Of a direct call or tail call.
  std::uint32_t iterations = 1;     ///< Of the source, which one run of unrolled code stands for.
  std::uint8_t size = 0;
  bool is_call = false;
};

struct code_block {
  std::uint32_t first_step = 0, end_step = 0;
  index_list successors = {};  ///< In its routine. A conditional jump's target is first.
  bool jumps_indirectly = false;
  bool is_padding = true;
};

/// The machine code of a function that is not inlined. Its entry is its first block.
struct routine {
  std::uint32_t scope = 0;
  std::vector<code_block> blocks = {};
};

template <class = void>
struct machine_code {
  std::vector<code_scope> scopes;
  std::vector<code_site> sites;
  std::vector<code_step> steps;
  std::vector<routine> routines;
  table<word_pair, std::uint32_t> site_numbers;    ///< By scope and location.
  table<std::uint32_t, std::uint32_t> own_scopes;  ///< By function, for those that have a routine.
  table<word_pair, bool> direct_calls;             ///< By scope and callee.

  std::uint32_t site_at(std::uint32_t scope, line_location at) const {
    const std::uint32_t* const found = site_numbers.find({scope, key_of(at)});
    return found == nullptr ? no_index : *found;
  }

  std::uint32_t own_scope_of(std::uint32_t function) const {
    const std::uint32_t* const found = own_scopes.find(function);
    return found == nullptr ? no_index : *found;
  }
};

}  // namespace profcore::inline v1::stale::detail
