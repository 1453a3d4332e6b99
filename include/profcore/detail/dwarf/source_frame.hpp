#pragma once

#include <cstdint>
#include <string_view>

namespace profcore::inline v1::binary::detail {

/// One level of an inline stack, with the figures as DWARF has them.
struct source_frame {
  std::string_view function;  ///< The linkage name, else the short name, else nothing.
  std::uint32_t line = 0, declaration_line = 0, discriminator = 0, column = 0;
  std::uint32_t gcc_release = 0;  ///< Of the unit's compiler, or 0 if that is another.

  friend bool operator==(const source_frame&, const source_frame&) = default;
};

}  // namespace profcore::inline v1::binary::detail
