// The sections of the extensible format.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/core/config.hpp"

namespace profcore::inline v1::sample {

/// The sections of the extensible format. A file may hold others.
enum class section_type : std::uint32_t {
  invalid = 0,
  summary = 1,
  names = 2,
  symbols = 3,
  offsets = 4,
  metadata = 5,
  contexts = 6,
  functions = 32,
};

/// An entry of an extensible file's table of sections.
struct section {
  section_type type = {};
  std::uint64_t flags = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  /// Whether one of `section_flag` is set.
  bool has(std::uint64_t flag) const noexcept { return (flags & flag) != 0; }
};

/// The bits of `section::flags`. The upper half means something else in each type of section.
namespace section_flag {
inline constexpr std::uint64_t compressed = 1, flat = 2;
// The summary.
inline constexpr std::uint64_t partial = 1ULL << 32, context_sensitive = 1ULL << 33, flow_sensitive = 1ULL << 34,
                               preinlined = 1ULL << 36, vtables = 1ULL << 37;
// The names.
inline constexpr std::uint64_t md5 = 1ULL << 32, fixed_length_md5 = 1ULL << 33, unique_suffixes = 1ULL << 34;
// The symbols.
inline constexpr std::uint64_t hashed_symbols = 1ULL << 32;
// The offsets.
inline constexpr std::uint64_t ordered = 1ULL << 32;
// The metadata.
inline constexpr std::uint64_t checksums = 1ULL << 32, attributes = 1ULL << 33;
}  // namespace section_flag

/// LLVM's name of the type, such as `NameTableSection`.
PROFCORE_API std::string_view to_string(section_type type) noexcept;

/// LLVM's names of the section's flags, such as `compressed`.
PROFCORE_API std::vector<std::string_view> flag_names(const section& entry);
}  // namespace profcore::inline v1::sample
