#pragma once

#include "profcore/detail/io/read/sniff.hpp"
#include "profcore/io/detect_format.hpp"

namespace profcore::inline v1 {

PROFCORE_DEFINITION result<file_format> detect_format(byte_span head) {
  memory_stream bytes(head);
  detail::input in(bytes, limits{});
  // `head` may stop in the middle of the compressed data, so settle for what can be unpacked.
  for (std::size_t wanted = detail::sniff_size;; wanted /= 4) {
    const result<byte_span> content = in.peek(wanted);
    if (content) return detail::sniff(*content);
    if (wanted == 1) return content.error();
  }
}

PROFCORE_DEFINITION result<file_format> detect_format(file_stream& in) {
  const result<byte_span> head = in.peek(3 * detail::sniff_size);
  if (!head) return head.error();
  return detail::in_file(detect_format(*head), in.name());
}

}  // namespace profcore::inline v1
