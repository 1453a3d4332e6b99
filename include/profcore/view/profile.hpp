#pragma once

// One model for the profiles of all families.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/demangle.hpp"
#include "profcore/io/file_format.hpp"
#include "profcore/view/recording.hpp"

namespace profcore::inline v1::view {

/// What a weight counts.
enum class unit : std::uint8_t {
  counters,  ///< The sum of a function's instrumentation counters.
  samples,   ///< A sample profile's counts, or BOLT's samples without branches.
  branches,  ///< The sum of the counts of the edges within it.
};

/// The enumerator's name.
constexpr std::string_view to_string(unit measure) noexcept {
  return measure == unit::counters ? "counters" : measure == unit::samples ? "samples" : "branches";
}

/// What numbers the places within a function.
enum class place_kind : std::uint8_t {
  counter,  ///< The index of an instrumentation counter.
  line,     ///< Lines from the function's first, in 16 bits: 65535 is the line before it.
  probe,    ///< The id of a pseudo-probe.
  block,    ///< BOLT's number of a basic block.
  offset,   ///< Bytes from the function's start.
};

/// What lies under a frame.
enum class stack_kind : std::uint8_t {
  none,      ///< Nothing.
  inlining,  ///< The code that is inlined into it, but not what it calls.
  calls,     ///< All that it calls or inlines.
};

/// The enumerator's name.
constexpr std::string_view to_string(stack_kind stacks) noexcept {
  return stacks == stack_kind::none ? "none" : stacks == stack_kind::inlining ? "inlining" : "calls";
}

/// One function, with all its inlined copies and contexts together.
struct function {
  std::string_view name = {};    ///< As the profile has it. No two functions have the same.
  std::string_view symbol = {};  ///< The name without the file or number that its family adds.
  std::string_view file = {};    ///< Its source file, or empty if that is unknown.
  std::uint64_t weight = 0;      ///< Its own, without that of its callees and inlinees.
  std::uint64_t hash = 0;        ///< Of its body, or 0 if unknown.
  std::uint32_t size = 0;        ///< In counters, lines or blocks.
  std::string_view binary = {};  ///< In a recording, the `sampled_binary::name` of its code.
};

/// How often one function called another. Both are indices into `profile::functions`.
struct call {
  std::uint32_t caller = 0, callee = 0;
  std::uint64_t count = 0;
};

/// A function on one path of calls. A family without stacks has one frame for each function, with no parent.
struct frame {
  static constexpr std::uint32_t no_parent = ~std::uint32_t{0};

  std::uint32_t parent = no_parent;  ///< The index of the caller's frame, which is lower than this one's.
  std::uint32_t function = 0;
  std::uint64_t weight = 0;  ///< Its own. The frames of a function add up to the function's weight.
  bool is_inlined = false;
};

/// The weight of one place in a function.
struct place {
  std::uint32_t function = 0;
  std::uint32_t discriminator = 0;  ///< Tells apart the blocks of one line.
  std::uint64_t number = 0;
  std::uint64_t weight = 0;
};

/// The functions that `options::heaviest_only` left out.
struct remainder {
  std::size_t functions = 0, functions_with_weight = 0;
  double weight = 0;
};

/// A profile of any family, as functions, calls and stacks. Calls, frames and places that weigh nothing are left
/// out, but for frames that lead to others. Weights stop at 2^64-1, with a warning.
struct profile {
  profile_family family = profile_family::none;
  view::unit unit = unit::counters;
  view::place_kind place_kind = place_kind::counter;
  std::vector<function> functions = {};
  std::vector<call> calls = {};
  std::vector<frame> frames = {};
  std::vector<place> places = {};  ///< Only with `options::with_places`.
  view::remainder remainder = {};
  std::shared_ptr<const void> text = {};  ///< Keeps the names alive.
  /// Of a perf recording. Its `unit` is `samples`, and `unit_of` says what each of those weighs.
  std::optional<recording_account> recording = {};
};

/// The sum of all weights. It is a real number, so that it can't overflow.
PROFCORE_API double total_weight(const profile& viewed) noexcept;

/// What the weights count, as words that follow "Weight is".
PROFCORE_API std::string describe_weight(const profile& viewed);

/// The most that any frame has under it.
PROFCORE_API stack_kind stacks_of(const profile& viewed) noexcept;

/// The default `demangler` of this part. It reads both forms of Rust's names, and those of C++ up to C++20, which
/// it spells as GNU's runtime does and without their constraints. What is left goes to `runtime_demangle`.
struct default_demangler {
  PROFCORE_API std::string operator()(std::string_view symbol) const;
};

/// The function's demangled name, or its symbol if `demangle` is empty or knows none.
PROFCORE_API std::string readable_name(const function& named, const demangler& demangle);

}  // namespace profcore::inline v1::view
