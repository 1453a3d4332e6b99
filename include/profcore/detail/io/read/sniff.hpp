#pragma once

#include <cstdint>
#include <string_view>

#include "profcore/detail/base/text.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/io/file_format.hpp"
#include "profcore/io/file_stream.hpp"

namespace profcore::inline v1::detail {

/// How much of a file's start decides its format.
inline constexpr std::size_t sniff_size = std::size_t{64} << 10;

inline file_format sniff_magic(std::string_view head) {
  for (const format_row& row : format_table) {
    if (row.has_magic != nullptr && row.has_magic(head)) return row.format;
  }
  return file_format::unknown;
}

inline file_format sniff_text(std::string_view head) {
  const text_start text(head);
  if (text.first.empty()) return head.size() < sniff_size ? file_format::empty : file_format::unknown;
  if (head.substr(0, 256).find('\0') != std::string_view::npos) return file_format::unknown;
  file_format best = file_format::unknown;
  claim strongest = claim::none;
  for (const format_row& row : format_table) {
    const claim made = row.claims != nullptr ? row.claims(text) : claim::none;
    if (made <= strongest) continue;
    strongest = made;
    best = row.format;
  }
  return best;
}

/// The format of decoded content that begins with `head`.
inline file_format sniff(byte_span head) {
  const std::string_view text = as_text(head).substr(0, sniff_size);
  const file_format binary = sniff_magic(text);
  return binary != file_format::unknown ? binary : sniff_text(text);
}

/// The format as a reader of the `wanted` family sees it: a doubtful guess at another family is no profile.
inline file_format sniff(byte_span head, profile_family wanted) {
  const format_row& row = row_of(sniff(head));
  const bool is_doubtful = row.family != wanted && row.is_beyond_doubt != nullptr &&
                           !row.is_beyond_doubt(text_start(as_text(head).substr(0, sniff_size)));
  return is_doubtful ? file_format::unknown : row.format;
}

/// The error for an input that a reader of the `wanted` family cannot take.
PROFCORE_DETAIL_COLD inline diagnostic refuse_format(file_format found, profile_family wanted) {
  if (found == file_format::unknown) {
    return fail(errc::not_a_profile, {"this is not a profile: its start matches no format that profcore reads"});
  }
  const bool is_profile = family_of(found) != profile_family::none && family_of(found) != profile_family::trace;
  diagnostic refusal =
      fail(is_profile ? errc::wrong_family : errc::not_a_profile,
           {"expected ", describe(wanted), ", found ", describe(family_of(found)), " (", to_string(found), ")"});
  if (family_of(found) != profile_family::trace) return refusal;
  return with_note(refusal, {", which ", remedy::trace_generate, " turns into a profile"});
}

}  // namespace profcore::inline v1::detail
