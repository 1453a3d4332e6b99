// The model of a sample profile.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "profcore/core/config.hpp"
#include "profcore/sample/name.hpp"

// The model is plain values. Each list is in the order that its comment gives, without repeats. Readers and
// the `..._at` members keep it so; after appending in any other order, call `normalize`.
namespace profcore::inline v1::sample {

/// A place in a function: lines from its start (at most 65535), or in a probe-based profile the probe's id.
struct line_location {
  std::uint32_t offset = 0;
  std::uint32_t discriminator = 0;  ///< Tells apart the blocks of one line.

  friend auto operator<=>(const line_location&, const line_location&) = default;
};

/// How often a line called one function.
struct call_target {
  function_name name = {};
  std::uint64_t count = 0;

  friend bool operator==(const call_target&, const call_target&) = default;
};

/// How often a virtual call found an object with this vtable.
struct vtable_count {
  line_location at = {};
  function_name name = {};
  std::uint64_t count = 0;

  friend bool operator==(const vtable_count&, const vtable_count&) = default;
};

/// A caller in a context, and where in it the call is.
struct frame {
  function_name name = {};
  line_location at = {};

  friend auto operator<=>(const frame&, const frame&) = default;
};

/// The bits of `function::attributes`.
namespace attribute {
inline constexpr std::uint32_t was_inlined = 1, should_be_inlined = 2, duplicated_into_base = 4;
}  // namespace attribute

/// The samples of one place in a function.
struct body_line {
  line_location at = {};
  std::uint64_t count = 0;
  std::vector<call_target> targets = {};  ///< By name.

  /// The number of calls from here to `callee`, which is added as 0 if need be.
  PROFCORE_API std::uint64_t& calls_to(const function_name& callee);

  friend bool operator==(const body_line&, const body_line&) = default;
};

/// The samples of a function, of a function in one calling context, or of one inlined copy.
struct function {
  function_name name = {};
  std::uint64_t total = 0;                 ///< Inlinees included. It is stored, never recomputed.
  std::uint64_t head = 0;                  ///< Samples of its entry. No format holds them for an inlinee.
  std::uint64_t checksum = 0;              ///< Of its control flow, in a probe-based profile. Otherwise 0.
  std::uint32_t attributes = 0;            ///< Bits of `attribute`.
  line_location at = {};                   ///< For an inlinee, its call site.
  std::vector<frame> context = {};         ///< At the top level, its callers, outermost first.
  std::vector<body_line> body = {};        ///< By location.
  std::vector<function> inlinees = {};     ///< By call site, then name.
  std::vector<vtable_count> vtables = {};  ///< By location, then name.

  /// The line at `where`, which is added empty if need be. That may move the other lines.
  PROFCORE_API body_line& line_at(line_location where);
  /// The copy of `callee` that is inlined at `where`, which is added empty if need be. That may move the others.
  PROFCORE_API function& inlinee_at(line_location where, const function_name& callee);
  /// The count of `vtable` at `where`, which is added as 0 if need be. That may move the other counts.
  PROFCORE_API std::uint64_t& vtable_at(line_location where, const function_name& vtable);

  friend bool operator==(const function&, const function&) = default;
};

/// What holds for a whole profile. Writers also infer the first three from contexts, checksums and attributes.
struct profile_kind {
  bool context_sensitive = false;  ///< A function has a profile for each chain of callers.
  bool probe_based = false;        ///< Places are pseudo-probes, not lines.
  bool preinlined = false;         ///< Attributes carry the inlining decisions of the profile's generator.
  bool flow_sensitive = false;     ///< Discriminators are those of -enable-fs-discriminator.
  bool partial = false;            ///< A function that is missing is not thereby cold.

  friend bool operator==(const profile_kind&, const profile_kind&) = default;
};

/// What version 3 of GCC's format knows of a function besides its samples.
///
/// Functions of several files that share a name are each named `FILE;NAME`. Readers and mergers give every other
/// function its plain name, and the writer takes either.
struct function_source {
  function_name name = {};
  std::string file = {};  ///< Where it is defined. Empty if that is unknown.
  /// Of its first sample, or 0. A merge keeps the earliest.
  std::uint64_t timestamp = 0;

  friend bool operator==(const function_source&, const function_source&) = default;
};

/// A sample profile: how often each line of each function ran.
struct profile {
  profile_kind kind = {};
  std::vector<function> functions = {};   ///< By context and name.
  std::vector<std::string> symbols = {};  ///< Every function of the profiled binary, sampled or not. Sorted.
  /// More of those, of which only the `name_hash` is known, as releases after LLVM 22 can write them. Sorted.
  std::vector<std::uint64_t> hashed_symbols = {};
  std::vector<function_source> sources = {};  ///< By name.

  /// The function of that name and context, or null. A name also finds its hash.
  PROFCORE_API const function* find(const function_name& name, std::span<const frame> context = {}) const;

  friend bool operator==(const profile&, const profile&) = default;
};

/// Such as `context-sensitive, probe-based`, or `line-based`.
PROFCORE_API std::string to_string(const profile_kind& kind);

/// `4` or `4.2`.
PROFCORE_API std::string to_string(line_location at);

/// The function's name after its context, such as `main:3.1 @ foo`.
PROFCORE_API std::string full_name(const function& samples);

/// How often the function was entered, judged by its first line or call site. At least 1 if it has samples.
PROFCORE_API std::uint64_t estimate_entry_count(const function& samples) noexcept;

/// The functions by falling total, as they are written and shown. Ties keep their order.
PROFCORE_API std::vector<const function*> hottest_first(const profile& samples);

/// A line's call targets by falling count. Ties keep their order.
PROFCORE_API std::vector<const call_target*> hottest_first(const body_line& line);

}  // namespace profcore::inline v1::sample
