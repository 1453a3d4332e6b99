#pragma once

// The programs that wrote raw heap profiles.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "profcore/core/result.hpp"

namespace profcore::inline v1::instr {

/// A place in a function's source.
struct source_place {
  std::string_view function = {};
  std::uint64_t name_hash = 0;
  std::uint32_t line_offset = 0;  ///< From the function's first line.
  std::uint32_t column = 0;
};

/// Turns the addresses in a raw heap profile into places in the source.
struct profiled_binary {
  std::string path = {};
  std::string build_id = {};  ///< Bytes, not hex.
  /// The inline stack at a link-time address, outermost first; empty if nothing is known of it. The answer lasts as
  /// long as this function. Several threads may call it at once.
  std::function<result<std::span<const source_place>>(std::uint64_t address)> locate = {};
};

}  // namespace profcore::inline v1::instr
