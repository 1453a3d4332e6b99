#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "profcore/core/options.hpp"
#include "profcore/detail/compress/decompress.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/io/read/gather.hpp"
#include "profcore/detail/io/read/utf16.hpp"
#include "profcore/io/file_stream.hpp"

namespace profcore::inline v1::detail {

/// Lets a parser look ahead in a series of chunks. It copies only when the look spans several.
class lookahead {
 public:
  using source = function_ref<result<byte_span>()>;

  /// At least `wanted` bytes, unless the source ends or fails first. A failure waits until it is reached.
  byte_span peek(std::size_t wanted, source pull) {
    while (ready_.size() < wanted && !ended_) {
      if (!ready_.empty()) {
        if (is_copy_) {
          copy_.erase_front(copy_.size() - ready_.size());
        } else {
          copy_.clear();
          copy_.put(ready_);
        }
        ready_ = copy_.bytes();
      }
      is_copy_ = !ready_.empty();
      const result<byte_span> chunk = pull();
      if (!chunk) status_ = chunk.error();
      if (!chunk || chunk->empty()) {
        ended_ = true;
        break;
      }
      if (is_copy_) copy_.put(*chunk);
      ready_ = is_copy_ ? copy_.bytes() : *chunk;
    }
    return ready_;
  }

  result<byte_span> next(source pull) {
    if (peek(1, pull).empty() && !status_) return status_.error();
    return std::exchange(ready_, {});
  }

  void consume(std::size_t size) noexcept { ready_ = ready_.subspan(size); }
  std::size_t ready() const noexcept { return ready_.size(); }
  /// Whether all that was pulled has been passed on, and there may be more.
  bool is_drained() const noexcept { return ready_.empty() && !ended_; }

  /// Says that what is ready is all there is.
  void close() noexcept { ended_ = true; }
  const result<void>& status() const noexcept { return status_; }

 private:
  byte_span ready_;
  byte_buffer copy_;
  result<void> status_;
  bool is_copy_ = false, ended_ = false;
};

inline bool has_utf8_mark(std::string_view head) noexcept { return head.starts_with("\xef\xbb\xbf"); }
inline bool has_utf16_mark(std::string_view head) noexcept {
  return head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff");
}

/// Whether it begins with two ASCII characters in UTF-16, whose low byte is at `low`.
inline bool is_unmarked_utf16(std::string_view head, std::size_t low) noexcept {
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || is_blank(c); };
  return head.size() >= 4 && is_text(head[low]) && is_text(head[low + 2]) && head[1 - low] == 0 &&
         head[3 - low] == 0;
}

/// Whether an `input_decoder` would change or refuse a file that begins so.
inline bool needs_decoding(std::string_view head) noexcept {
  return compression_of(head) || other_compressor(head) != nullptr || has_utf8_mark(head) || has_utf16_mark(head) ||
         is_unmarked_utf16(head, 0) || is_unmarked_utf16(head, 1);
}

/// Undoes what may have been done to a file on its way here: compression, UTF-16 and a byte-order mark.
class input_decoder {
 public:
  using source = lookahead::source;

  explicit input_decoder(const limits& bounds) : bounds_(bounds) {}

  template <class = void>
  result<byte_span> next(source pull, bool contiguous) {
    const auto unpack = [&] { return next_unpacked(pull); };
    if (!std::exchange(started_, true)) {
      if (contiguous) {
        stored_.peek(1, pull);
        stored_.close();
      }
      PROFCORE_DETAIL_TRY(detect_compression(as_text(stored_.peek(6, pull))));
      if (contiguous && !unpacker_) {
        unpacked_.peek(1, unpack);
        unpacked_.close();
      }
      detect_encoding(as_text(unpacked_.peek(4, unpack)));
    }
    if (!is_utf16_) return unpacked_.next(unpack);
    for (utf8_.clear(); utf8_.empty();) {
      result<byte_span> chunk = unpacked_.next(unpack);
      if (!chunk || (chunk->empty() && utf16_.is_between_characters())) return chunk;
      if (chunk->empty() || !utf16_.convert(*chunk, utf8_)) {
        return fail(errc::malformed, at_offset(converted_),
                    {"the UTF-16 text has half a character after this point"});
      }
      converted_ += chunk->size();
    }
    return utf8_.bytes();
  }

  bool is_plain() const noexcept { return !unpacker_ && !is_utf16_; }

 private:
  template <class = void>
  result<void> detect_compression(std::string_view head) {
    if (const std::optional<compression> method = compression_of(head)) unpacker_.emplace(*method, bounds_);
    const char* const tool = other_compressor(head);
    if (tool == nullptr) return {};
    return fail(errc::unsupported, at_offset(0),
                {"the file is compressed with ", tool, "; unpack it with '", tool, " -d', or pipe it through '",
                 tool, " -dc'"});
  }

  void detect_encoding(std::string_view head) {
    if (has_utf8_mark(head)) return unpacked_.consume(3);
    is_utf16_ = has_utf16_mark(head) || is_unmarked_utf16(head, 0) || is_unmarked_utf16(head, 1);
    if (head.starts_with("\xfe\xff") || is_unmarked_utf16(head, 1)) utf16_ = utf16_decoder(std::endian::big);
    if (has_utf16_mark(head)) unpacked_.consume(2);
  }

  template <class = void>
  result<byte_span> next_unpacked(source pull) {
    if (!unpacker_) return stored_.next(pull);
    result<byte_span> chunk = unpacker_->next([&] {
      const result<byte_span> packed = stored_.next(pull);
      return packed ? *packed : byte_span{};
    });
    if ((!chunk || chunk->empty()) && !stored_.status()) return stored_.status().error();
    return chunk;
  }

  lookahead stored_, unpacked_;
  limits bounds_;
  std::optional<decompressor> unpacker_;
  utf16_decoder utf16_;
  byte_buffer utf8_;
  std::uint64_t converted_ = 0;
  bool started_ = false, is_utf16_ = false;
};

/// What every reader wraps its stream in: the decoded content, as a stream, with look-ahead.
class input {
 public:
  template <class = void>
  input(stream_ref in, const limits& bounds)
      : input(std::move(in), bounds, [](input& self) {
          return self.decoder_.next([&] { return self.in_.next(); }, self.in_.is_whole());
        }) {}

  /// Decodes nothing, so that no decoder is compiled.
  static input undecoded(stream_ref in, const limits& bounds) {
    return {std::move(in), bounds, [](input& self) { return self.in_.next(); }};
  }

  const std::string& name() const noexcept { return in_.name(); }
  bool is_whole() const noexcept { return in_.is_whole(); }

  result<byte_span> next() {
    return content_.next([this] { return decode(); });
  }

  /// At least `wanted` bytes, unless the input ends first. They stay valid until the next peek or read.
  result<byte_span> peek(std::size_t wanted) {
    const byte_span head = content_.peek(wanted, [this] { return decode(); });
    if (head.size() < wanted && !content_.status()) return content_.status().error();
    return head;
  }

  /// Passes over bytes that `peek` has shown.
  void consume(std::size_t size) noexcept { content_.consume(size); }

  /// Appends the next `size` bytes to `out`, or fewer at the end. Those of a plain file are not copied on the way.
  result<void> append_to(byte_buffer& out, std::size_t size) {
    const bool is_direct = decoder_.is_plain() && in_.file() != nullptr;
    while (size != 0 && !(is_direct && content_.is_drained())) {
      const result<byte_span> ready = peek(1);
      if (!ready) return ready.error();
      if (ready->empty()) return {};
      const std::size_t taken = std::min(size, ready->size());
      out.put(ready->first(taken));
      consume(taken);
      size -= taken;
    }
    if (size == 0) return {};
    const result<std::size_t> got = in_.file()->read({out.extend(size), size});
    if (!got) return got.error();
    out.resize(out.size() - (size - *got));
    return {};
  }

  /// After a `peek`, fills `into` with what comes `distance` bytes on, and leaves the input where it is. Threads
  /// may call it at once. False unless the input is a plain regular file that has these bytes.
  bool read_ahead(std::uint64_t distance, std::span<std::byte> into) const noexcept {
    return decoder_.is_plain() && in_.file() != nullptr && distance <= INT64_MAX &&
           in_.file()->read_ahead(static_cast<std::int64_t>(distance) - static_cast<std::int64_t>(content_.ready()),
                                  into);
  }

  /// Passes over bytes whose last one `read_ahead` has shown.
  result<void> skip(std::uint64_t size) {
    const std::size_t held = size < content_.ready() ? to_size(size) : content_.ready();
    consume(held);
    return size == held ? result<void>{} : in_.file()->skip(size - held);
  }

  /// All that is left, valid as long as this object and its stream. It ends the input.
  result<byte_span> whole() { return whole(own_copy_); }

  /// The same, using `scratch` if the bytes must be gathered. Reusing it spares a page fault every 4 KiB.
  result<byte_span> whole(byte_buffer& scratch) {
    PROFCORE_DETAIL_TRY(peek(1));
    result<byte_span> chunk = next();
    if (!chunk || (in_.is_whole() && decoder_.is_plain())) return chunk;
    return gather(*chunk, [this] { return next(); }, decoder_.is_plain() ? in_.file() : nullptr, bounds_, scratch);
  }

 private:
  using chunk_source = result<byte_span> (*)(input&);

  input(stream_ref in, const limits& bounds, chunk_source pull)
      : in_(std::move(in)), pull_(pull), bounds_(bounds), decoder_(bounds) {}

  result<byte_span> decode() {
    result<byte_span> chunk = pull_(*this);
    if (in_.is_whole() && decoder_.is_plain()) content_.close();
    return chunk;
  }

  stream_ref in_;
  chunk_source pull_;
  limits bounds_;
  input_decoder decoder_;
  lookahead content_;
  byte_buffer own_copy_;
};

}  // namespace profcore::inline v1::detail
