// A binary's blocks, and the source that each instruction comes from.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/base/path_tree.hpp"
#include "profcore/detail/stale/sample/source_index.hpp"

namespace profcore::inline v1::stale::detail {

/// A call of a function at a place.
struct code_call {
  std::uint32_t function;
  line_location at;

  word_pair key(std::uint32_t caller) const noexcept {
    return {std::uint64_t{caller} << 32 | function, key_of(at)};
  }
  std::uint64_t hash(std::uint64_t seed, std::uint32_t caller) const noexcept { return key(caller).hash(seed); }
  friend bool operator==(const code_call&, const code_call&) = default;
};

/// A function, or one inlined copy of it.
struct code_scope {
  std::uint32_t function = 0;       ///< In the `source_index`.
  std::uint32_t caller = no_index;  ///< The scope that it is inlined into, which comes earlier.
  line_location at = {};            ///< Of the call.
  std::uint32_t root = 0;           ///< The scope of its routine.
  index_list inlinees = {};
};

/// A place in one scope: what a line of a profile counts.
struct code_site {
  std::uint32_t scope = 0;
  line_location at = {};
  index_list callees = {};        ///< A set of those that it calls directly.
  bool is_outside = false;        ///< As its `source_place` is.
  bool calls_indirectly = false;  ///< A jump through a register may be a tail call too.
};

struct code_step {
  std::uint32_t site = no_index;    ///< None for an instruction without a line.
  std::uint32_t callee = no_index;  ///< Of a direct call or tail call.
  std::uint32_t iterations = 1;     ///< Of the source, which one run of unrolled code stands for.
  std::uint16_t operation = 0;
  bool is_call = false, is_padding = false;
  bool is_borrowed = false;                        ///< Its line is that of another function's code before it.
  std::uint8_t namesake = 0, callee_namesake = 0;  ///< Which of its routine's, and of the callee's.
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
  /// Static functions of one name share a profile, and so a routine. Their blocks follow one another.
  std::uint32_t namesakes = 1;
};

template <class = void>
struct machine_code {
  /// Its places are probes. One of those counts all of its copies, and a line only the hottest.
  bool has_probes = false;
  path_tree<code_call, code_scope> scopes;
  std::vector<code_site> sites;
  std::vector<code_step> steps;
  std::vector<routine> routines;
  table<word_pair, std::uint32_t> site_numbers;  ///< By scope and location.
  table<word_pair, bool> direct_calls;           ///< By scope and callee.
  /// The other symbols at the start of a function.
  std::vector<std::pair<std::string, std::uint32_t>> aliases;
  table<std::uint32_t, std::uint32_t> folded_into;  ///< By function.

  bool is_folded(std::uint32_t function) const noexcept { return folded_into.find(function) != nullptr; }

  /// The function that a call to this one seems to go to.
  std::uint32_t leader_of(std::uint32_t function) const noexcept {
    const std::uint32_t* const leader = folded_into.find(function);
    return leader == nullptr ? function : *leader;
  }

  table<std::uint32_t, const routine*> routines_by_function() const {
    table<std::uint32_t, const routine*> found;
    for (const routine& each : routines) found[scopes[each.scope].function] = &each;
    return found;
  }

  std::uint32_t inlinee_at(std::uint32_t caller, line_location at, std::uint32_t function) const {
    return scopes.find(caller, {function, at});
  }

  std::uint32_t own_scope_of(std::uint32_t function) const { return inlinee_at(no_index, {}, function); }

  std::uint32_t site_at(std::uint32_t scope, line_location at) const {
    const std::uint32_t* const found = site_numbers.find({scope, key_of(at)});
    return found == nullptr ? no_index : *found;
  }

  bool calls(std::uint32_t scope, std::uint32_t callee) const {
    return direct_calls.find({scope, leader_of(callee)}) != nullptr;
  }

  bool may_call(std::uint32_t site, std::uint32_t callee) const noexcept {
    return sites[site].calls_indirectly || contains(sites[site].callees, leader_of(callee));
  }

  std::span<const code_step> steps_of(const code_block& block) const noexcept {
    return std::span(steps).subspan(block.first_step, block.end_step - block.first_step);
  }
};

}  // namespace profcore::inline v1::stale::detail
