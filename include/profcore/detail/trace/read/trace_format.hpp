#pragma once

#include <string_view>

#include "profcore/detail/io/read/read_input.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// A script without branches has no mark of its own, and can resemble a profile: its lines may be bare decimal
/// addresses, or begin with the name of a command such as `:1234` or `1`.
inline bool is_text_profile(file_format found, const text_start& text) {
  if (found == file_format::instr_text) {
    const std::string_view first = trim_left(text.first);
    const claim made = claims_instr_text(text);
    if (made == claim::kind_line) return first.find_first_of(" \t0123456789") == first.npos;
    // A short word of hex digits, such as `add`, is more likely a function.
    const bool is_address =
        is_digit(first.front()) || (first.size() >= 6 && first.find_first_not_of("0123456789abcdef") == first.npos);
    return made == claim::own_comments || (made == claim::hash_and_count_lines && !is_address);
  }
  if (found == file_format::bolt_fdata)
    return is_surely_fdata(text) && (text.second.empty() || !is_blank(text.second.front()));
  return family_of(found) != profile_family::none && found != file_format::perf_script;
}

/// Text of no known format is tried as a script, whose parser can say what it saw.
template <class = void>
result<file_format> trace_format(byte_span head) {
  const file_format found = sniff(head);
  if (found == file_format::perf_data) return found;
  const std::string_view text = as_text(head).substr(0, sniff_size);
  const bool is_text = sniff_magic(text) == file_format::unknown && text.substr(0, 256).find('\0') == text.npos;
  if (is_text && (looks_like_perf_script(text) || !is_text_profile(found, text_start(text))))
    return file_format::perf_script;
  return fail(errc::not_a_profile,
              {"expected perf.data or the text of 'perf script', found ",
               found == file_format::unknown ? "binary data of no known format" : to_string(found)});
}

/// The start of an input that must have this format as it is. Its errors name the file.
template <class = void>
result<byte_span> head_of_only(file_format wanted, input& in) {
  result<byte_span> head = in.peek(sniff_size);
  if (!head) return head.error().in_file(in.name());
  if (needs_decoding(as_text(*head))) return refuse_undecoded(to_string(wanted), as_text(*head)).in_file(in.name());
  const result<file_format> tried_as = trace_format(*head);
  if (!tried_as) return tried_as.error().in_file(in.name());
  if (*tried_as == wanted) return head;
  // Any text is tried as a script, but only one with a script's marks is called one.
  const file_format found = sniff(*head);
  return refuse_other_format(to_string(wanted), found == *tried_as ? to_string(found)
                                                : head->empty()    ? "nothing"
                                                                   : "text")
      .in_file(in.name());
}

}  // namespace profcore::inline v1::trace::detail
