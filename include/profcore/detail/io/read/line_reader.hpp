#pragma once

#include <cstdint>
#include <string_view>

#include "profcore/core/options.hpp"
#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/io/stream.hpp"

namespace profcore::inline v1::detail {

/// Judges by the first line of `text`.
inline result<void> check_line_endings(std::string_view text) {
  if (trim_right(text.substr(0, text.find('\n'))).find('\r') == std::string_view::npos) return {};
  return fail(errc::unsupported, at_line(1),
              {"lines end in a lone carriage return; convert them with tr '\\r' '\\n'"});
}

PROFCORE_DETAIL_COLD inline diagnostic line_too_long(std::uint64_t number, std::uint64_t longest) {
  return fail(errc::limit_exceeded, at_line(number),
              {"the line is longer than the limit of ", longest, " bytes (max_line_bytes)"});
}

/// What was found in a part of a text, given the number of lines before that part.
PROFCORE_DETAIL_COLD inline diagnostic lines_later(const diagnostic& found, std::uint64_t lines) {
  location where = found.where();
  if (where.line != 0) where.line += lines;
  return {found.code(), found.message(), where, found.file()};
}

/// As `rfind`, which takes a byte at a time and is slow on long lines.
inline std::size_t last_newline(std::string_view text) noexcept {
  constexpr std::size_t stride = 64;
  while (text.size() > stride && text.find('\n', text.size() - stride) == text.npos) text.remove_suffix(stride);
  return text.rfind('\n');
}

/// The line reader under every text parser. Only a line that spans chunks is copied.
/// Use `next` or `next_block` throughout; after either returns false, `status()` says why.
template <stream Stream>
class line_reader {
 public:
  line_reader(Stream& in, const limits& bounds) noexcept : in_(&in), longest_(bounds.max_line_bytes) {}

  /// The next line, without its LF or CRLF, valid until the next call.
  bool next(std::string_view& line) { return (!block_.empty() || next_block(block_)) && take_line(block_, line); }

  /// Takes and counts the first line of a block from `next_block`, as `next` would.
  bool take_line(std::string_view& block, std::string_view& line) {
    line = take_until(block, '\n');
    ++line_number_;
    if (line.size() > longest_) [[unlikely]]
      return refuse_long_line(line_number_);
    if (line.ends_with('\r')) line.remove_suffix(1);
    return true;
  }

  /// The next run of whole lines, for parsers that find line ends as they go. It always ends in LF, so
  /// that serves as a sentinel. The caller handles CR, and reports the lines it took with `count_lines`.
  bool next_block(std::string_view& block) {
    joined_.clear();
    while (status_) {
      if (chunk_.empty() && !refill()) {
        if (joined_.empty() || !status_) return false;
        lacks_final_newline_ = true;
        joined_.put('\n');
        return hand_out(joined_.text(), block);
      }
      const std::size_t end = joined_.empty() ? last_newline(chunk_) : chunk_.find('\n');
      const std::string_view taken = chunk_.substr(0, end == std::string_view::npos ? end : end + 1);
      chunk_.remove_prefix(taken.size());
      if (joined_.empty() && end != std::string_view::npos) return hand_out(taken, block);
      if (joined_.size() + taken.size() - 1 > longest_) return refuse_long_line(line_number_ + 1);
      joined_.put(taken);
      if (end != std::string_view::npos) return hand_out(joined_.text(), block);
    }
    return false;
  }

  void count_lines(std::uint64_t lines) noexcept { line_number_ += lines; }
  std::uint64_t line_number() const noexcept { return line_number_; }
  /// Whether the line just handed out was the last and had no newline, so that it may have been cut.
  bool lacks_final_newline() const noexcept { return lacks_final_newline_; }
  const result<void>& status() const noexcept { return status_; }

 private:
  bool refill() {
    if (ended_) return false;
    const result<byte_span> chunk = in_->next();
    if (chunk) {
      chunk_ = as_text(*chunk);
    } else {
      status_ = chunk.error();
    }
    ended_ = chunk_.empty();
    return !ended_;
  }

  bool hand_out(std::string_view lines, std::string_view& block) {
    if (!std::exchange(started_, true)) {
      status_ = check_line_endings(lines);
      if (!status_) return false;
    }
    block = lines;
    return true;
  }

  bool refuse_long_line(std::uint64_t number) {
    status_ = line_too_long(number, longest_);
    block_ = {};
    return false;
  }

  Stream* in_;
  std::uint64_t longest_, line_number_ = 0;
  std::string_view chunk_, block_;
  byte_buffer joined_;
  result<void> status_;
  bool started_ = false, ended_ = false, lacks_final_newline_ = false;
};

}  // namespace profcore::inline v1::detail
