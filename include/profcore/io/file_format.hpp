#pragma once

// The families and their formats.

#include <cstdint>
#include <string_view>

#include "profcore/core/config.hpp"

namespace profcore::inline v1 {

/// The namespace whose functions read a file. Later releases may add families at the end.
enum class profile_family : std::uint8_t { none, instr, sample, bolt, trace };

/// What `detect_format` tells apart. Later releases may add formats at the end.
enum class file_format : std::uint8_t {
  unknown,
  empty,  ///< No bytes, or only blank lines and comments.
  instr_raw,
  instr_indexed,
  instr_text,
  sample_text,
  sample_binary,
  sample_extensible,
  sample_compact,
  sample_gcov,
  bolt_fdata,
  bolt_yaml,
  perf_script,
  perf_data,
  elf,
  heap_raw,    ///< What a program built with `-fmemory-profile` writes.
  heap_yaml,   ///< The text form of a heap profile.
  gcov_notes,  ///< The `.gcno` file that a compiler writes under `--coverage`.
  gcov_data,   ///< The `.gcda` file that its program writes.
  lcov,        ///< A tracefile.
};

/// The family that reads `format`, or `none`.
constexpr profile_family family_of(file_format format) noexcept;

/// The enumerator's name with hyphens, such as `instr-raw`.
constexpr std::string_view to_string(file_format format) noexcept;

}  // namespace profcore::inline v1

#include "profcore/detail/io/read/format_table.hpp"
