#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "profcore/detail/instr/indexed/parser.hpp"
#include "profcore/detail/instr/read/scan_extras.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/io/turns.hpp"

namespace profcore::inline v1::instr::detail {

/// Hands over the records of an indexed profile as its bytes arrive. Only what follows them is held whole.
/// Lanes take turns at reading a block of whole items, and decode their blocks side by side.
template <class = void>
class indexed_stream {
 public:
  indexed_stream(input& in, const read_options& options) : in_(in), options_(options), parser_(in.name()) {}

  result<metadata> scan(lane_sink take, scan_extras& extras) {
    PROFCORE_DETAIL_TRY(read_head());
    extras.is_ir = parser_.facts.kind.ir;
    PROFCORE_DETAIL_TRY(read_items(take, extras.threads));
    const result<byte_span> tail = in_.whole();
    if (!tail) return tail.error();
    PROFCORE_DETAIL_TRY(parser_.read_tail(*tail, offset_, options_.limits));
    PROFCORE_DETAIL_TRY(parser_.check_count(progress_.names));
    if (const result<void> copied = parser_.read_heap(extras.heap); !copied) {
      if (copied.error().code() != errc::unsupported) return copied.error();
      warn(options_.on_warning,
           fail(errc::data_loss, copied.error().where(), {copied.error().message(), "; it is left out"}));
      parser_.facts.kind.memprof = false;
    }
    return std::move(parser_.facts);
  }

 private:
  using progress = indexed_parser<>::progress;

  result<void> read_head() {
    constexpr std::size_t ample = std::size_t{64} << 10;  // LLVM's header and summaries take under 1 KiB.
    const result<byte_span> start = in_.peek(ample);
    if (!start) return start.error();
    cursor head(*start);
    PROFCORE_DETAIL_TRY(parser_.read_head(head));
    in_.consume(head.position());
    offset_ = head.position();
    return {};
  }

  result<void> read_items(lane_sink take, const lanes& threads) {
    turns<bool> blocks;  // A block leaves nothing to pass on.
    threads.for_each(threads.size(), [&](std::size_t lane, std::size_t) {
      indexed_parser<> own = parser_;
      byte_buffer bytes;
      turn held = blocks.wait();
      const auto decode = [&](std::size_t number) -> result<bool> {
        progress start = progress_;
        PROFCORE_DETAIL_TRY(read_block(bytes));
        const cursor items(bytes.bytes(), std::endian::little, std::exchange(offset_, offset_ + bytes.size()));
        held.unlock();
        PROFCORE_DETAIL_TRY(
            own.scan_items(items, start, [&](const record& each) { return take(each, {lane, number}); }));
        return true;
      };
      blocks.take(held, [&] { return !is_over_; }, decode, [](std::size_t, bool) { return result<void>{}; });
    });
    return blocks.status();
  }

  result<void> read_block(byte_buffer& bytes) {
    constexpr std::uint64_t least = 128 << 10;  // It stays in the second-level cache.
    const std::uint64_t left = parser_.table_offset() - offset_;
    const std::uint64_t most = std::min<std::uint64_t>(options_.limits.max_buffered_bytes, SIZE_MAX / 2);
    bytes.clear();
    bytes.put(unfinished_.bytes());
    for (;;) {
      const std::size_t wanted =
          to_size(std::min(std::max(least, std::min<std::uint64_t>(2 * bytes.size(), most)), left));
      PROFCORE_DETAIL_TRY(in_.append_to(bytes, wanted - bytes.size()));
      const std::size_t whole = indexed_parser<>::skip_items(bytes.bytes(), progress_);
      is_over_ = bytes.size() < wanted || wanted == left;
      if (is_over_) return {};
      if (whole != 0) {
        unfinished_.clear();
        unfinished_.put(bytes.bytes().subspan(whole));
        bytes.resize(whole);
        return {};
      }
      if (bytes.size() >= most) {
        return fail(errc::limit_exceeded, at_offset(offset_),
                    {"one function takes more than the limit of ", options_.limits.max_buffered_bytes,
                     " bytes (max_buffered_bytes)"});
      }
    }
  }

  input& in_;
  const read_options& options_;
  indexed_parser<> parser_;

  // These, and the input, belong to the thread that has the turn.
  byte_buffer unfinished_;
  progress progress_;
  std::uint64_t offset_ = 0;
  bool is_over_ = false;
};

}  // namespace profcore::inline v1::instr::detail
