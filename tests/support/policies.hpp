#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/io/sink.hpp"
#include "profcore/io/stream.hpp"

// Policies written as a user would write them.
namespace support {

/// Cuts its text into chunks of 1 to `longest` bytes. Each lives in a buffer of its own, which the next
/// call frees, so AddressSanitizer sees a reader that overruns a chunk or keeps one.
class chopped_stream {
 public:
  explicit chopped_stream(std::string_view text, std::size_t longest = 7, std::uint32_t seed = 1)
      : rest_(text), longest_(longest), random_(seed) {}

  profcore::result<profcore::byte_span> next() {
    const std::string_view taken = rest_.substr(0, 1 + random_() % longest_);
    rest_.remove_prefix(taken.size());
    chunk_ = std::vector<char>(taken.begin(), taken.end());
    return profcore::as_bytes({chunk_.data(), chunk_.size()});
  }

 private:
  std::string_view rest_;
  std::size_t longest_;
  std::minstd_rand random_;
  std::vector<char> chunk_;
};

/// Gives its text, then fails with "the disk is on fire".
struct failing_stream {
  std::string_view text;

  profcore::result<profcore::byte_span> next() {
    if (text.empty()) return profcore::diagnostic(profcore::errc::io, "the disk is on fire");
    return profcore::as_bytes(std::exchange(text, {}));
  }
};

/// Keeps what it is given, and fails with "the sink is full" beyond `room` bytes.
struct bounded_sink {
  std::size_t room = SIZE_MAX;
  std::string text = {};

  profcore::result<void> write(profcore::byte_span block) {
    if (block.size() > room - text.size()) return profcore::diagnostic(profcore::errc::io, "the sink is full");
    text += profcore::as_text(block);
    return {};
  }
};

struct warning_log {
  std::vector<profcore::diagnostic> all;

  profcore::warning_handler handler() {
    return [this](const profcore::diagnostic& warning) { all.push_back(warning); };
  }
  bool has(profcore::errc code) const {
    return std::any_of(all.begin(), all.end(), [&](const auto& warning) { return warning.code() == code; });
  }
};

}  // namespace support
