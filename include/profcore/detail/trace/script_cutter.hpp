#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/detail/io/line_reader.hpp"
#include "profcore/detail/trace/script_fields.hpp"
#include "profcore/io/file_stream.hpp"

namespace profcore::inline v1::trace::detail {

/// Reads a script in chunks that end with a sample wherever one does.
template <class = void>
class script_cutter {
 public:
  /// Small enough to stay in the second-level cache between the kernel's copy and the parser.
  static constexpr std::size_t chunk_size = std::size_t{192} << 10;

  struct chunk {
    std::string_view text;
    bool ends_sample;  // The last chunk does.
  };

  script_cutter(file_stream& in, const limits& bounds) noexcept : in_(&in), longest_(bounds.max_line_bytes) {}

  bool has_ended() const noexcept { return has_ended_; }

  /// Whole lines in `buffer`, unless one is too long or the last has no newline.
  result<chunk> next(byte_buffer& buffer) {
    // What was left over goes before a cache line, where the kernel copies fastest.
    const std::size_t start = padding(rest_.size(), 64);
    buffer.resize(start);
    buffer.put(rest_);
    rest_.clear();
    std::size_t lines = 0;
    while (lines == 0 && !has_ended_ && buffer.size() - start <= longest_) {
      const std::size_t held = buffer.size();
      const result<std::size_t> got = in_->read({buffer.extend(chunk_size), chunk_size});
      if (!got) return got.error();
      has_ended_ = *got < chunk_size;
      buffer.resize(held + *got);
      if (const std::size_t end = last_newline(buffer.text().substr(held)) + 1; end != 0)
        lines = held + end - start;
    }
    buffer.put_repeated('\n', line_padding);
    const std::string_view text = buffer.text().substr(start, buffer.size() - start - line_padding);
    if (has_ended_ || lines == 0) return chunk{text, has_ended_};
    const std::size_t samples = end_of_samples(text.substr(0, lines)), size = samples != 0 ? samples : lines;
    rest_ = text.substr(size);
    return chunk{text.substr(0, size), samples != 0};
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

  file_stream* in_;
  std::uint64_t longest_;
  std::string rest_;
  bool has_ended_ = false;
};

}  // namespace profcore::inline v1::trace::detail
