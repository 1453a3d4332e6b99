#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/instr/record.hpp"
#include "profcore/io/file_format.hpp"

namespace profcore::inline v1::instr {

/// How a program was instrumented: a set of flags.
enum class profile_kind : std::uint16_t {
  none = 0,
  front_end = 1 << 0,
  ir = 1 << 1,
  context_sensitive = 1 << 2,
  entry_first = 1 << 3,
  loop_entries = 1 << 4,
  single_byte = 1 << 5,
  function_entry_only = 1 << 6,
  temporal = 1 << 7,
  memprof = 1 << 8,
};

constexpr profile_kind operator|(profile_kind a, profile_kind b) noexcept {
  return static_cast<profile_kind>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}
constexpr profile_kind operator&(profile_kind a, profile_kind b) noexcept {
  return static_cast<profile_kind>(static_cast<unsigned>(a) & static_cast<unsigned>(b));
}
constexpr profile_kind without(profile_kind kind, profile_kind flags) noexcept {
  return static_cast<profile_kind>(static_cast<unsigned>(kind) & ~static_cast<unsigned>(flags));
}
/// Whether `kind` has any of `flags`.
constexpr bool has(profile_kind kind, profile_kind flags) noexcept { return (kind & flags) != profile_kind::none; }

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
  profile_kind kind = profile_kind::none;
  std::vector<std::string> binary_ids = {};  ///< Bytes, not hex.
  std::vector<std::string> vtable_names = {};
  std::vector<temporal_trace> traces = {};
  std::uint64_t traces_seen = 0;  ///< How many runs `traces` is a sample of.
};

namespace detail {

struct kind_flag {
  profile_kind flag;
  unsigned version_bit;  // In raw and indexed headers; 0 for none.
  const char* name;
};

inline constexpr kind_flag kind_flags[] = {
    {profile_kind::front_end, 0, "front-end"},
    {profile_kind::ir, 56, "ir"},
    {profile_kind::context_sensitive, 57, "context-sensitive"},
    {profile_kind::entry_first, 58, "entry-first"},
    {profile_kind::loop_entries, 55, "loop-entries"},
    {profile_kind::single_byte, 60, "single-byte"},
    {profile_kind::function_entry_only, 61, "function-entry-only"},
    {profile_kind::temporal, 63, "temporal"},
    {profile_kind::memprof, 62, "memprof"},
};

inline constexpr std::uint64_t debug_correlation_bit = std::uint64_t{1} << 59;
inline constexpr std::uint64_t unassigned_version_bits = 0x007fffff00000000;

constexpr profile_kind kind_from_version(std::uint64_t word) noexcept {
  profile_kind kind = profile_kind::none;
  for (const kind_flag& each : kind_flags) {
    if (each.version_bit != 0 && (word >> each.version_bit & 1) != 0) kind = kind | each.flag;
  }
  return has(kind, profile_kind::ir) ? kind : kind | profile_kind::front_end;
}

}  // namespace detail

/// A version with the flags of a kind in its high bits, as raw and indexed headers store it.
constexpr std::uint64_t version_word(std::uint32_t version, profile_kind kind) noexcept {
  std::uint64_t word = version;
  for (const detail::kind_flag& each : detail::kind_flags) {
    if (each.version_bit != 0 && has(kind, each.flag)) word |= std::uint64_t{1} << each.version_bit;
  }
  return word;
}

/// Such as `ir, entry-first`.
inline std::string to_string(profile_kind kind) {
  std::string text;
  for (const detail::kind_flag& each : detail::kind_flags) {
    if (has(kind, each.flag)) text.append(text.empty() ? "" : ", ").append(each.name);
  }
  return text;
}

}  // namespace profcore::inline v1::instr
