#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/instr/record.hpp"
#include "profcore/io/file_format.hpp"

namespace profcore::inline v1::instr {

/// How a program was instrumented.
struct profile_kind {
  bool front_end = false;  ///< Exactly one of this and `ir` holds, unless the profile is empty.
  bool ir = false;
  bool context_sensitive = false;
  bool entry_first = false;
  bool loop_entries = false;
  bool single_byte = false;
  bool function_entry_only = false;
  bool temporal = false;
  bool memprof = false;

  friend bool operator==(const profile_kind&, const profile_kind&) = default;
};

/// The functions of one run, by `name_hash`, in the order of their first calls.
struct temporal_trace {
  std::uint64_t weight = 1;
  std::vector<std::uint64_t> functions = {};

  friend bool operator==(const temporal_trace&, const temporal_trace&) = default;
};

/// All that a profile holds besides its records.
struct metadata {
  file_format format = file_format::unknown;  ///< `unknown` after a merge of several inputs.
  std::uint32_t version = 0;                  ///< Of the raw or indexed format.
  profile_kind kind = {};
  std::vector<std::string> binary_ids = {};  ///< Bytes, not hex.
  std::vector<std::string> vtable_names = {};
  std::vector<temporal_trace> traces = {};
  std::uint64_t traces_seen = 0;  ///< How many runs `traces` is a sample of.
};

namespace detail {

struct kind_flag {
  bool profile_kind::* flag;
  unsigned version_bit;  // In raw and indexed headers; 0 for none.
  const char* name;
};

inline constexpr kind_flag kind_flags[] = {
    {&profile_kind::front_end, 0, "front-end"},
    {&profile_kind::ir, 56, "ir"},
    {&profile_kind::context_sensitive, 57, "context-sensitive"},
    {&profile_kind::entry_first, 58, "entry-first"},
    {&profile_kind::loop_entries, 55, "loop-entries"},
    {&profile_kind::single_byte, 60, "single-byte"},
    {&profile_kind::function_entry_only, 61, "function-entry-only"},
    {&profile_kind::temporal, 63, "temporal"},
    {&profile_kind::memprof, 62, "memprof"},
};

inline constexpr std::uint64_t debug_correlation_bit = std::uint64_t{1} << 59;
inline constexpr std::uint64_t unassigned_version_bits = 0x007fffff00000000;

constexpr profile_kind kind_from_version(std::uint64_t word) noexcept {
  profile_kind kind;
  for (const kind_flag& each : kind_flags)
    kind.*each.flag = each.version_bit != 0 && (word >> each.version_bit & 1) != 0;
  kind.front_end = !kind.ir;
  return kind;
}

constexpr profile_kind either_of(profile_kind a, const profile_kind& b) noexcept {
  for (const kind_flag& each : kind_flags) a.*each.flag = a.*each.flag || b.*each.flag;
  return a;
}

constexpr profile_kind without(profile_kind kind, bool profile_kind::* flag) noexcept {
  kind.*flag = false;
  return kind;
}

/// What is not IR is from the front end, whatever else was said.
constexpr profile_kind with_one_level(profile_kind kind) noexcept {
  kind.front_end = !kind.ir;
  return kind;
}

}  // namespace detail

/// A version with the flags of a kind in its high bits, as raw and indexed headers store it.
constexpr std::uint64_t version_word(std::uint32_t version, profile_kind kind) noexcept {
  std::uint64_t word = version;
  for (const detail::kind_flag& each : detail::kind_flags) {
    if (each.version_bit != 0 && kind.*each.flag) word |= std::uint64_t{1} << each.version_bit;
  }
  return word;
}

/// Such as `ir, entry-first`.
inline std::string to_string(profile_kind kind) {
  std::string text;
  for (const detail::kind_flag& each : detail::kind_flags) {
    if (kind.*each.flag) text.append(text.empty() ? "" : ", ").append(each.name);
  }
  return text;
}

}  // namespace profcore::inline v1::instr
