#pragma once

#include <cstdint>

#include "profcore/core/options.hpp"
#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/io/file_stream.hpp"

namespace profcore::inline v1::detail {

/// Puts `first` and all that follows it into `held`. What follows comes from `next`, or straight from `file` if
/// that is given and its size is known.
template <class = void>
result<byte_span> gather(byte_span first, function_ref<result<byte_span>()> next, file_stream* file,
                         const limits& bounds, byte_buffer& held) {
  const auto fits = [](std::uint64_t size, std::uint64_t most) { return size <= most && size <= SIZE_MAX / 2; };
  const auto too_large = [](std::uint64_t most, const char* limit) {
    return fail(errc::limit_exceeded,
                {"the input is larger than memory or the limit of ", most, " bytes (", limit, ")"});
  };
  held.clear();
  if (file != nullptr && file->size()) {
    held.put(first);
    for (std::uint64_t expected = *file->size();; expected = held.size() + held.size() / 2) {
      if (expected < held.size()) continue;
      if (!fits(expected, bounds.max_file_bytes)) return too_large(bounds.max_file_bytes, "max_file_bytes");
      // With room to spare, the first short read finds the end.
      const std::size_t start = held.size(), room = to_size(expected) - start + 1;
      const result<std::size_t> got = file->read({held.extend(room), room});
      if (!got) return got.error();
      held.resize(start + *got);
      if (*got < room) return held.bytes();
    }
  }
  result<byte_span> chunk = first;
  for (; chunk && !chunk->empty(); chunk = next()) {
    if (!fits(std::uint64_t{held.size()} + chunk->size(), bounds.max_buffered_bytes))
      return too_large(bounds.max_buffered_bytes, "max_buffered_bytes");
    held.put(*chunk);
  }
  return chunk ? held.bytes() : chunk;
}

}  // namespace profcore::inline v1::detail
