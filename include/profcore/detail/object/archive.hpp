#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/base/function_ref.hpp"

namespace profcore::inline v1::detail {

struct archive_member {
  std::string_view name;
  std::optional<byte_span> bytes;  ///< None in a thin archive, where `name` is a path.
};

/// Visits the members of a GNU, BSD, COFF or thin archive, but not its own tables.
template <class = void>
result<void> visit_archive(byte_span bytes, function_ref<result<void>(const archive_member&)> visit) {
  const char* const field = "archive member header";
  cursor in(bytes);
  const bool is_thin = in.text(8, "archive header") == "!<thin>\n";
  std::string_view long_names;
  while (!in.at_end()) {
    const location start = in.where();
    const std::string_view header = in.text(60, field);
    if (!in) break;
    std::uint64_t size = 0, number = 0;
    if (!header.ends_with("`\n") || !parse_number(trim(header.substr(48, 10)), size))
      return fail(errc::malformed, start, {"bad ", field});
    std::string_view name = trim_right(header.substr(0, 16));
    // In a thin archive GNU ar can leave the end of a short name in the field, after the number of the long one.
    const bool has_long_name = name.starts_with('/') && parse_number(name.substr(1, name.find(' ') - 1), number);
    const bool is_table = name.starts_with('/') && !has_long_name;
    const bool is_stored = is_table || !is_thin;
    cursor content = in.sub(is_stored ? size : 0, "archive member");
    if (!in.at_end()) in.align(2, field);

    if (name == "//") long_names = as_text(content.rest());
    if (has_long_name) {
      if (number >= long_names.size()) return fail(errc::malformed, start, {"the name lies outside its table"});
      constexpr std::size_t longest_path = 4096;
      name = long_names.substr(to_size(number), longest_path);
      name = name.substr(0, name.find_first_of(std::string_view("\n\0", 2)));
    } else if (name.starts_with("#1/") && parse_number(name.substr(3), number)) {
      name = content.text(number, "archive member name");
      name = name.substr(0, name.find('\0'));
    }
    if (!content) return content.error();
    if (is_table || name.starts_with("__.SYMDEF")) continue;
    if (name.ends_with('/')) name.remove_suffix(1);
    PROFCORE_DETAIL_TRY(visit({name, is_stored ? std::optional(content.rest()) : std::nullopt}));
  }
  return in.status();
}

}  // namespace profcore::inline v1::detail
