#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/io/files/system.hpp"
#include "profcore/detail/io/turns.hpp"
#include "profcore/io/file_stream.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// A script in blocks, for threads that take turns. Copying a regular file from the kernel is a quarter of the
/// work, so a thread reads its block before its turn.
template <class = void>
class script_source {
 public:
  /// Small enough to stay in the second-level cache between the kernel's copy and the parser.
  static constexpr std::size_t block_size = std::size_t{192} << 10;
  /// Before each block, for what the last one left over.
  static constexpr std::size_t head_room = std::size_t{16} << 10;

  /// `in` is the file at `path`, of which nothing has been consumed.
  script_source(file_stream& in, const std::string& path) : in_(&in) {
    if (path == "-" || !in.size()) return;
    file_ = descriptor(os::open(path, O_RDONLY));
    if (char first = 0; file_ && os::read_at(file_.get(), &first, 1, 0) != 1) file_.close();
  }

  bool can_read_ahead() const noexcept { return static_cast<bool>(file_); }

  /// Gives up the turn meanwhile. Nobody waits for a block: whoever needs it too early reads it again.
  void read_ahead(byte_buffer& buffer, turn& held) {
    if (!file_ || ready_.contains(position_)) return;
    const std::uint64_t offset = std::max(claimed_, position_);
    claimed_ = offset + block_size;
    held.unlock();
    buffer.reserve(head_room + block_size + 256);
    buffer.resize(head_room + block_size);
    const bool is_whole = os::read_at(file_.get(), buffer.data() + head_room, block_size, offset) == block_size;
    const bool has_underscore = is_whole && buffer.text().find('_', head_room) != std::string_view::npos;
    held.lock();
    if (is_whole && offset >= position_) ready_[offset] = {std::move(buffer), has_underscore};
  }

  /// Puts the next block into `buffer`, after `head_room` bytes, if it has been read ahead.
  bool take_ready(byte_buffer& buffer, bool& has_underscore) {
    auto found = ready_.extract(position_);
    if (!found) return false;
    position_ += block_size;
    buffer = std::move(found.mapped().bytes);
    has_underscore = found.mapped().has_underscore;
    return true;
  }

  /// Appends the next block, and returns its size. Only the last is short.
  result<std::size_t> append_block(byte_buffer& buffer) {
    const std::size_t held = buffer.size();
    const std::span<std::byte> room(buffer.extend(block_size), block_size);
    result<std::size_t> got = file_ ? read_here(room) : in_->read(room);
    if (got) buffer.resize(held + *got);
    return got;
  }

 private:
  struct block {
    byte_buffer bytes;
    bool has_underscore = false;  // Every event has one, and samples seldom do.
  };

  result<std::size_t> read_here(std::span<std::byte> room) {
    ready_.erase(position_);
    std::size_t filled = 0;
    for (std::int64_t got = 1; got != 0 && filled < room.size();) {
      got = os::read_at(file_.get(), room.data() + filled, static_cast<unsigned>(room.size() - filled),
                        position_ + filled);
      if (got < 0 && errno != EINTR) return system_failure("read", in_->name());
      if (got > 0) filled += static_cast<std::size_t>(got);
    }
    position_ += filled;
    if (filled == room.size() || position_ >= *in_->size()) return filled;
    return fail(errc::truncated, at_offset(position_),
                {"the file shrank from ", *in_->size(), " bytes while it was being read"});
  }

  file_stream* in_;
  descriptor file_;
  std::uint64_t position_ = 0, claimed_ = 0;
  std::map<std::uint64_t, block> ready_;
};

}  // namespace profcore::inline v1::trace::detail
