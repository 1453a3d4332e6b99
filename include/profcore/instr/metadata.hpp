#pragma once

// What a profile says about itself.

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/instr/record.hpp"
#include "profcore/io/file_format.hpp"

namespace profcore::inline v1::instr {

/// How a program was instrumented.
struct profile_kind {
  bool front_end = false;            ///< Exactly one of this and `ir` holds, unless the profile is empty.
  bool ir = false;                   ///< `-fprofile-generate`, where `front_end` is `-fprofile-instr-generate`.
  bool context_sensitive = false;    ///< It has records from after inlining: `-fcs-profile-generate`.
  bool entry_first = false;          ///< The first counter is that of the function's entry.
  bool loop_entries = false;         ///< The entries of loops have counters of their own.
  bool single_byte = false;          ///< A counter says only whether its block ran.
  bool function_entry_only = false;  ///< Each function has one such counter.
  bool temporal = false;             ///< Runs recorded the order of first calls.
  bool memprof = false;              ///< It has a heap profile.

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

/// A version with the flags of a kind in its high bits, as raw and indexed headers store it.
constexpr std::uint64_t version_word(std::uint32_t version, profile_kind kind) noexcept;

/// Such as `ir, entry-first`.
inline std::string to_string(profile_kind kind);

}  // namespace profcore::inline v1::instr

#include "profcore/detail/instr/kind_flags.hpp"
