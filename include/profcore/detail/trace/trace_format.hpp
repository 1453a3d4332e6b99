#pragma once

#include <string_view>

#include "profcore/detail/io/read/read_input.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// Text of no known format is tried as a script, whose parser can say what it saw.
template <class = void>
result<file_format> trace_format(byte_span head) {
  const file_format found = sniff(head);
  if (found == file_format::perf_data) return found;
  const std::string_view text = as_text(head).substr(0, sniff_size);
  const bool is_text = sniff_magic(text) == file_format::unknown && text.substr(0, 256).find('\0') == text.npos;
  const bool is_profile = found == file_format::sample_text || found == file_format::bolt_yaml;
  if (is_text && (!is_profile || looks_like_perf_script(text))) return file_format::perf_script;
  return fail(errc::not_a_profile,
              {"expected perf.data or the text of 'perf script', found ",
               found == file_format::unknown ? "binary data of no known format" : to_string(found)});
}

/// The start of an input that must have this format as it is. Its errors name the file.
template <class = void>
result<byte_span> head_of_only(file_format wanted, input& in) {
  result<byte_span> head = in.peek(sniff_size);
  if (!head) return head.error().in_file(in.name());
  if (needs_decoding(as_text(*head))) return refuse_other_format(wanted, undecoded_file).in_file(in.name());
  const result<file_format> found = trace_format(*head);
  if (!found) return found.error().in_file(in.name());
  return *found == wanted ? head : refuse_other_format(wanted, to_string(*found)).in_file(in.name());
}

}  // namespace profcore::inline v1::trace::detail
