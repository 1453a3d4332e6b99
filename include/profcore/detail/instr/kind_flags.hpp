#pragma once

#include <cstdint>
#include <string>

#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr {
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

constexpr profile_kind either_of(profile_kind a, const profile_kind& b) noexcept {
  for (const kind_flag& each : kind_flags) a.*each.flag = a.*each.flag || b.*each.flag;
  return a;
}

/// A profile with no records and no flags has no kind yet, and goes with any other.
constexpr bool has_a_kind(profile_kind kind, bool has_records) noexcept {
  kind.front_end = false;
  return has_records || kind != profile_kind{};
}

/// What is not IR is from the front end, whatever else was said.
constexpr profile_kind with_one_level(profile_kind kind) noexcept {
  kind.front_end = !kind.ir;
  return kind;
}

constexpr profile_kind kind_from_version(std::uint64_t word) noexcept {
  profile_kind kind;
  for (const kind_flag& each : kind_flags)
    kind.*each.flag = each.version_bit != 0 && (word >> each.version_bit & 1) != 0;
  return with_one_level(kind);
}

}  // namespace detail

constexpr std::uint64_t version_word(std::uint32_t version, profile_kind kind) noexcept {
  std::uint64_t word = version;
  for (const detail::kind_flag& each : detail::kind_flags) {
    if (each.version_bit != 0 && kind.*each.flag) word |= std::uint64_t{1} << each.version_bit;
  }
  return word;
}

inline std::string to_string(profile_kind kind) {
  std::string text;
  for (const detail::kind_flag& each : detail::kind_flags) {
    if (kind.*each.flag) text.append(text.empty() ? "" : ", ").append(each.name);
  }
  return text;
}

}  // namespace profcore::inline v1::instr
