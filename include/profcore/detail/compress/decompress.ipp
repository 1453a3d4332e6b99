#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "profcore/detail/compress/decompress.hpp"
#include "profcore/detail/compress/gzip.hpp"
#include "profcore/detail/compress/inflate.hpp"
#include "profcore/detail/compress/zstd.hpp"

namespace profcore::inline v1::detail {

PROFCORE_DEFINITION result<void> decompress_zstd(byte_span packed, std::uint64_t plain_size, byte_buffer& out,
                                                 const limits& bounds, const char* field, location where) {
  PROFCORE_DETAIL_TRY(check_inflated_size(plain_size, out, bounds, field, where));
  const std::size_t start = out.size();
  const auto decoder = std::make_unique<zstd_decoder<>>();
  result<bool> goes_on = true;
  while (goes_on && *goes_on && out.size() - start <= plain_size)
    goes_on = decoder->next_block(out, [&] { return std::exchange(packed, {}); });
  if (!goes_on)
    return fail(
        goes_on.error().code(), where,
        {field, ", at byte ", goes_on.error().where().offset, " of its content: ", goes_on.error().message()});
  if (out.size() - start != plain_size)
    return fail(errc::malformed, where,
                {"cannot inflate ", field, ": expected ", plain_size, " bytes, found ", *goes_on ? "at least " : "",
                 out.size() - start});
  if (!decoder->is_between_frames())
    return fail(errc::truncated, where, {"cannot inflate ", field, ": it is cut short"});
  return {};
}

struct decompressor::state {
  compression method = compression::gzip;
  std::uint64_t largest_window = 0;
  gzip_decoder gzip;
  zstd_decoder<> zstd;
  byte_buffer history;
};

PROFCORE_DEFINITION decompressor::decompressor(compression method, const limits& bounds)
    : state_(make_owned<state>()) {
  state_->method = method;
  state_->largest_window = bounds.max_inflated_bytes;
}

PROFCORE_DEFINITION result<byte_span> decompressor::next(source more) {
  if (state_->method == compression::gzip) return state_->gzip.next(more);
  result<byte_span> chunk = next_of_open_zstd(more);
  if (!chunk || !chunk->empty() || state_->zstd.is_between_frames()) return chunk;
  return state_->zstd.damaged("it is cut short", errc::truncated);
}

PROFCORE_DEFINITION result<byte_span> decompressor::next_of_open_zstd(source more) {
  zstd_decoder<>& zstd = state_->zstd;
  byte_buffer& history = state_->history;
  // A window's size is only a claim, so memory is taken, and limited, as it fills. Moving it once in its own length
  // costs one copy of each byte.
  const std::size_t window = to_size(std::min<std::uint64_t>(zstd.window(), history.size()));
  if (window > state_->largest_window)
    return zstd.damaged("its window is larger than the limit (max_inflated_bytes)", errc::limit_exceeded);
  if (history.size() - window >= window) history.erase_front(history.size() - window);
  const std::size_t start = history.size();
  while (history.size() == start) {
    const result<bool> has_block = zstd.next_block(history, more);
    if (!has_block) return has_block.error();
    if (!*has_block) break;
  }
  return history.bytes().subspan(start);
}

}  // namespace profcore::inline v1::detail
