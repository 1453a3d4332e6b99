#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/detail/io/read/line_reader.hpp"
#include "profcore/detail/trace/script/fields.hpp"
#include "profcore/detail/trace/script/source.hpp"

namespace profcore::inline v1::trace::detail {

/// Reads a script in chunks that end with a sample wherever one does.
template <class = void>
class script_cutter {
 public:
  struct chunk {
    std::string_view text;
    bool ends_sample;  // The last chunk does.
    bool may_hold_events;
  };

  script_cutter(script_source<>& in, const limits& bounds) noexcept : in_(&in), longest_(bounds.max_line_bytes) {}

  bool has_ended() const noexcept { return has_ended_; }

  /// Whole lines in `buffer`, unless one is too long or the last has no newline.
  result<chunk> next(byte_buffer& buffer) {
    std::size_t start = 0, lines = 0;
    bool may_hold_events = true;
    const auto find_lines = [&](std::size_t block) {
      if (const std::size_t end = last_newline(buffer.text().substr(block)) + 1; end != 0)
        lines = block + end - start;
    };
    if (rest_.size() <= in_->head_room && in_->take_ready(buffer, may_hold_events)) {
      start = in_->head_room - rest_.size();
      rest_.copy(reinterpret_cast<char*>(buffer.data() + start), rest_.size());
      find_lines(in_->head_room);
      may_hold_events = may_hold_events || lines == 0 || rest_.find('_') != rest_.npos;
    } else {
      // What was left over goes before a cache line, where the kernel copies fastest.
      buffer.resize(start = padding(rest_.size(), 64));
      buffer.put(rest_);
    }
    rest_.clear();
    while (lines == 0 && !has_ended_ && buffer.size() - start <= longest_) {
      const result<std::size_t> got = in_->append_block(buffer);
      if (!got) return got.error();
      has_ended_ = *got < in_->block_size;
      find_lines(buffer.size() - *got);
    }
    buffer.put_repeated('\n', line_padding);
    const std::string_view text = buffer.text().substr(start, buffer.size() - start - line_padding);
    if (has_ended_ || lines == 0) return chunk{text, has_ended_, true};
    const std::size_t samples = end_of_samples(text.substr(0, lines)), size = samples != 0 ? samples : lines;
    rest_ = text.substr(size);
    return chunk{text.substr(0, size), samples != 0, may_hold_events};
  }

 private:
  /// The end of the last line of branches, or 0.
  static std::size_t end_of_samples(std::string_view lines) noexcept {
    while (!lines.empty()) {
      const std::size_t start = last_newline(lines.substr(0, lines.size() - 1)) + 1;
      const std::string_view line = trim(lines.substr(start, lines.size() - 1 - start));
      if (!line.empty() && line[0] != '#' && is_entry(line.data() + (line.rfind(' ') + 1)) &&
          line.find(event_marker) == line.npos) {
        break;
      }
      lines = lines.substr(0, start);
    }
    return lines.size();
  }

  script_source<>* in_;
  std::uint64_t longest_;
  std::string rest_;
  bool has_ended_ = false;
};

}  // namespace profcore::inline v1::trace::detail
