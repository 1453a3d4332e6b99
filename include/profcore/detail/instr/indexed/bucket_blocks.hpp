#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <vector>

#include "profcore/detail/instr/indexed/parser.hpp"
#include "profcore/detail/instr/read/scan_extras.hpp"
#include "profcore/detail/io/read/input.hpp"

namespace profcore::inline v1::instr::detail {

/// Cuts the items of an indexed file where its hash table says that buckets start, so that lanes read their blocks
/// side by side too. The table is only a hint: a block counts once it and all before it have proved to be whole
/// buckets. What follows is left to a reader that goes from front to back, and so is always the last block.
template <class = void>
class bucket_blocks {
 public:
  static constexpr std::size_t usual_size = 192 << 10;  // It stays in the second-level cache.

  /// What has been handed over.
  struct extent {
    std::uint64_t blocks = 0, bytes = 0, names = 0;
  };

  /// `in` is at the first item, which is at `offset`.
  bucket_blocks(const input& in, const indexed_parser<>& parser, std::uint64_t offset, const limits& bounds)
      : in_(in), parser_(parser), offset_(offset) {
    find_cuts(std::min<std::uint64_t>(bounds.max_buffered_bytes, 64 * usual_size));
    names_.resize(cuts_.size());
  }

  result<extent> scan(lane_sink take, const lanes& threads) {
    std::vector<result<void>> outcomes(cuts_.size() - 1);
    threads.for_each(std::min(threads.size(), outcomes.size()), [&](std::size_t lane, std::size_t) {
      indexed_parser<> own = parser_;
      byte_buffer bytes;
      for (std::size_t i = next_++; i < outcomes.size() && is_open_; i = next_++) {
        if (!read(i, own, bytes)) return;
        outcomes[i] = own.deliver_listed(cursor(bytes.bytes(), std::endian::little, offset_ + cuts_[i]),
                                         [&](const record& each) { return take(each, {lane, i}); });
        if (!outcomes[i]) close();
      }
    });
    for (result<void>& each : outcomes) PROFCORE_DETAIL_TRY(each);
    return extent{proved_blocks_, cuts_[proved_blocks_],
                  std::accumulate(names_.data(), names_.data() + proved_blocks_, std::uint64_t{0})};
  }

 private:
  void find_cuts(std::uint64_t most) {
    const std::uint64_t size = parser_.table_offset() - offset_, blocks = size / usual_size;
    std::byte words[128];
    if (blocks < 2 || !in_.read_ahead(size, std::span(words).first(8))) return;
    const std::uint64_t step = load<std::uint64_t>(words) / blocks;
    for (std::uint64_t i = 1; i < blocks && in_.read_ahead(size + 16 + 8 * i * step, words); ++i) {
      std::uint64_t start = 0;
      for (std::size_t at = 0; at < sizeof words && start == 0; at += 8) start = load<std::uint64_t>(words + at);
      if (start <= offset_ + cuts_.back() || start >= parser_.table_offset()) continue;
      if (start - offset_ - cuts_.back() > most) return;
      cuts_.push_back(start - offset_);
    }
  }

  /// Reads and lists a block, and returns whether it counts. That is known as soon as the earlier ones are listed.
  bool read(std::size_t block, indexed_parser<>& lister, byte_buffer& bytes) {
    struct guard {
      bucket_blocks* blocks;
      ~guard() {
        if (blocks != nullptr) blocks->close();
      }
    } unless_proved{this};  // Not even running out of memory leaves a lane waiting.
    bytes.resize(to_size(cuts_[block + 1] - cuts_[block]));
    indexed_parser<>::progress found;
    if (!in_.read_ahead(cuts_[block], {bytes.data(), bytes.size()}) ||
        lister.list_items(bytes.bytes(), found) != bytes.size() || found.left_in_bucket != 0)
      return false;

    std::unique_lock held(mutex_);
    names_[block] = found.names;
    const std::size_t before = proved_blocks_;
    while (is_open_ && names_[proved_blocks_] != 0) ++proved_blocks_;
    if (proved_blocks_ != before) changed_.notify_all();
    changed_.wait(held, [&] { return block < proved_blocks_ || !is_open_; });
    unless_proved.blocks = nullptr;
    return block < proved_blocks_;
  }

  /// No more blocks will count.
  void close() noexcept {
    const std::scoped_lock held(mutex_);
    is_open_ = false;
    changed_.notify_all();
  }

  const input& in_;
  const indexed_parser<>& parser_;
  std::uint64_t offset_;
  std::vector<std::uint64_t> cuts_ = {0};  // From the first item.
  std::atomic<std::size_t> next_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::uint64_t> names_;  // Of each block that is listed, and else 0.
  std::size_t proved_blocks_ = 0;
  std::atomic<bool> is_open_ = true;
};

}  // namespace profcore::inline v1::instr::detail
