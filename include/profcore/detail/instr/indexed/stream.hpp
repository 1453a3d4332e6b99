#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "profcore/detail/instr/indexed/bucket_blocks.hpp"
#include "profcore/detail/instr/indexed/parser.hpp"
#include "profcore/detail/instr/read/scan_extras.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/io/turns.hpp"

namespace profcore::inline v1::instr::detail {

/// Hands over the records of an indexed profile as its bytes arrive. Only what follows them is held whole.
/// Lanes decode blocks of whole items side by side. They take turns at reading those that `bucket_blocks` leaves.
template <class = void>
class indexed_stream {
 public:
  indexed_stream(input& in, const read_options& options) : in_(in), options_(options), parser_(in.name()) {}

  result<metadata> scan(lane_sink take, scan_extras& extras) {
    PROFCORE_DETAIL_TRY(read_head());
    extras.is_ir = parser_.facts.kind.ir;
    if (extras.threads.size() > 1) PROFCORE_DETAIL_TRY(read_by_table(take, extras.threads));
    PROFCORE_DETAIL_TRY(read_items(take, extras.threads));
    PROFCORE_DETAIL_TRY(read_tail());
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

  result<void> read_by_table(lane_sink take, const lanes& threads) {
    const auto done = bucket_blocks<>(in_, parser_, offset_, options_.limits).scan(take, threads);
    if (!done) return done.error();
    progress_.names = done->names;
    first_block_ = done->blocks;
    offset_ += done->bytes;
    return in_.skip(done->bytes);
  }

  result<void> read_items(lane_sink take, const lanes& threads) {
    turns<bool> blocks;  // A block leaves nothing to pass on.
    const std::uint64_t most_blocks = (parser_.table_offset() - offset_) / bucket_blocks<>::usual_size + 1;
    threads.for_each(
        to_size(std::min<std::uint64_t>(threads.size(), most_blocks)), [&](std::size_t lane, std::size_t) {
          indexed_parser<> own = parser_;
          byte_buffer bytes;
          turn held = blocks.wait();
          const auto decode = [&](std::size_t number) -> result<bool> {
            const result<std::size_t> whole = read_block(own, bytes);
            if (!whole) return whole.error();
            cursor items(bytes.bytes(), std::endian::little, std::exchange(offset_, offset_ + bytes.size()));
            progress end = progress_;
            held.unlock();
            const auto take_here = [&](const record& each) { return take(each, {lane, first_block_ + number}); };
            PROFCORE_DETAIL_TRY(own.deliver_listed(items.sub(*whole, "buckets"), take_here));
            PROFCORE_DETAIL_TRY(own.scan_items(items, end, take_here));  // Padding, or an item that is cut short.
            return true;
          };
          blocks.take(held, [&] { return !is_over_; }, decode, [](std::size_t, bool) { return result<void>{}; });
        });
    return blocks.status();
  }

  result<void> read_tail() {
    std::byte head[16], last[1];
    std::uint64_t table = in_.read_ahead(0, head) ? parser_.pass_over_table(head) : 0;
    if (table != 0 && !in_.read_ahead(std::max(table, parser_.last_section() - offset_) - 1, last)) table = 0;
    PROFCORE_DETAIL_TRY(in_.skip(table));
    const result<byte_span> rest = in_.whole();
    if (!rest) return rest.error();
    return table != 0 ? parser_.read_sections(*rest, offset_ + table, options_.limits)
                      : parser_.read_tail(*rest, offset_, options_.limits);
  }

  /// Returns the size of the items that `lister` has listed.
  result<std::size_t> read_block(indexed_parser<>& lister, byte_buffer& bytes) {
    constexpr std::uint64_t least = 128 << 10;  // It stays in the second-level cache.
    const std::uint64_t left = parser_.table_offset() - offset_;
    const std::uint64_t most = std::min<std::uint64_t>(options_.limits.max_buffered_bytes, SIZE_MAX / 2);
    bytes.clear();
    bytes.put(unfinished_.bytes());
    for (;;) {
      const std::size_t wanted =
          to_size(std::min(std::max(least, std::min<std::uint64_t>(2 * bytes.size(), most)), left));
      PROFCORE_DETAIL_TRY(in_.append_to(bytes, wanted - bytes.size()));
      const std::size_t whole = lister.list_items(bytes.bytes(), progress_);
      is_over_ = bytes.size() < wanted || wanted == left;
      if (is_over_) return whole;
      if (whole != 0) {
        unfinished_.clear();
        unfinished_.put(bytes.bytes().subspan(whole));
        bytes.resize(whole);
        return whole;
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
  std::uint64_t first_block_ = 0;

  // These, and the input, belong to the thread that has the turn.
  byte_buffer unfinished_;
  progress progress_;
  std::uint64_t offset_ = 0;
  bool is_over_ = false;
};

}  // namespace profcore::inline v1::instr::detail
