#pragma once

#include <algorithm>
#include <cstdint>

#include "profcore/detail/instr/indexed_parser.hpp"
#include "profcore/detail/instr/scan_extras.hpp"
#include "profcore/detail/io/input.hpp"

namespace profcore::inline v1::instr::detail {

/// Hands over the records of an indexed profile as its bytes arrive. Only what follows them is held whole.
template <class = void>
class indexed_stream {
 public:
  indexed_stream(input& in, const read_options& options) : in_(in), options_(options), parser_(in.name()) {}

  result<metadata> scan(record_sink_ref<record> take, scan_extras& extras) {
    PROFCORE_DETAIL_TRY(read_head());
    extras.is_ir = parser_.facts.kind.ir;
    PROFCORE_DETAIL_TRY(read_items(take, extras));
    const result<byte_span> tail = in_.whole();
    if (!tail) return tail.error();
    PROFCORE_DETAIL_TRY(parser_.read_tail(*tail, offset_, options_.limits));
    PROFCORE_DETAIL_TRY(parser_.check_count(progress_));
    if (const result<void> copied = parser_.read_heap(extras.heap); !copied) {
      if (copied.error().code() != errc::unsupported) return copied.error();
      warn(options_.on_warning, fail(errc::data_loss, copied.error().where(), {copied.error().message(), "; it is left out"}));
      parser_.facts.kind.memprof = false;
    }
    return std::move(parser_.facts);
  }

 private:
  void consume(std::size_t size) noexcept {
    in_.consume(size);
    offset_ += size;
  }

  result<void> read_head() {
    constexpr std::size_t ample = std::size_t{64} << 10;  // LLVM's header and summaries take under 1 KiB.
    const result<byte_span> start = in_.peek(ample);
    if (!start) return start.error();
    cursor head(*start);
    PROFCORE_DETAIL_TRY(parser_.read_head(head));
    consume(head.position());
    return {};
  }

  result<void> read_items(record_sink_ref<record> take, scan_extras& extras) {
    const std::uint64_t start = offset_, end = parser_.table_offset();
    for (std::uint64_t wanted = 1; offset_ < end;) {
      if (wanted > std::min<std::uint64_t>(options_.limits.max_buffered_bytes, SIZE_MAX / 2)) {
        return fail(errc::limit_exceeded, at_offset(offset_),
                    {"one function takes more than the limit of ", options_.limits.max_buffered_bytes, " bytes (max_buffered_bytes)"});
      }
      const result<byte_span> ready = in_.peek(to_size(wanted));
      if (!ready) return ready.error();
      const bool is_last = ready->size() < wanted || ready->size() >= end - offset_;
      cursor window(ready->first(to_size(std::min<std::uint64_t>(ready->size(), end - offset_))), std::endian::little, offset_);
      const std::uint64_t room = std::min<std::uint64_t>(end - start, std::max<std::uint64_t>(extras.file_size, ready->size()));
      if (offset_ == start) extras.expected_records = indexed_parser<>::guess_names(window, room);
      PROFCORE_DETAIL_TRY(parser_.scan_items(window, is_last, progress_, take));
      consume(window.position());
      if (is_last) break;
      // What is left is part of an item, so more is needed, and twice as much if that was all there was.
      wanted = window.remaining() + (window.position() == 0 ? std::uint64_t{window.remaining()} : 1);
    }
    return {};
  }

  input& in_;
  const read_options& options_;
  indexed_parser<> parser_;
  indexed_parser<>::progress progress_;
  std::uint64_t offset_ = 0;
};

}  // namespace profcore::inline v1::instr::detail
