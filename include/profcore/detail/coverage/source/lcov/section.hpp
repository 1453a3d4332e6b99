#pragma once

// What a tracefile says between `SF` and `end_of_record`, whatever its dialect.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/coverage/records.hpp"
#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/hash.hpp"

namespace profcore::inline v1::coverage::detail::lcov {

/// It is fixed, since hashes decide the order of a line's shapes.
inline constexpr std::uint64_t label_seed = 0xc0ac29b7c97c50dd;

struct line_checksum {
  std::uint32_t line = 0, length = 0;
  std::uint64_t digest = 0;
};

struct listed_function {
  std::size_t name_at = 0, name_size = 0;  ///< In `section::names`.
  std::uint64_t digest = 0, count = 0;
  std::uint32_t start = 0, end = 0;  ///< The end is 0 if the dialect has none.
};

/// A `BRDA` record.
struct listed_arm {
  std::uint32_t line = 0;
  bool is_exception = false, is_unreachable = false, is_numbered = false;
  std::uint64_t block = 0;
  std::uint64_t origin = 0;  ///< Of a label `A -> B`, a hash of A. lcov 2.5 tells a line's branches apart only so.
  std::uint64_t label = 0;   ///< A number, or a hash of text.
  std::uint64_t count = 0;
};

/// An `MCDC` record.
struct listed_outcome {
  std::uint32_t line = 0, size = 0;
  std::uint32_t slot = 0;  ///< Twice the index of its condition, and 1 more for false.
  bool is_unreachable = false;
  std::uint64_t count = 0;
};

/// Each list is in order of line.
struct section {
  std::string path, version;
  std::vector<line> lines;  ///< Each stands once.
  std::vector<line_checksum> checksums;
  std::vector<listed_function> functions;  ///< In the order of the file.
  std::vector<listed_arm> arms;
  std::vector<listed_outcome> outcomes;  ///< Whole decisions, each in order of `slot`.
  byte_buffer names;
  bool has_negative_counts = false;

  std::string_view name_of(const listed_function& each) const noexcept {
    return {names.text().data() + each.name_at, each.name_size};
  }

  void clear() noexcept {
    version.clear(), lines.clear(), checksums.clear(), functions.clear(), arms.clear(), outcomes.clear();
    names.clear();
    has_negative_counts = false;
  }
};

}  // namespace profcore::inline v1::coverage::detail::lcov
