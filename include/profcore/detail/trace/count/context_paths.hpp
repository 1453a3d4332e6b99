#pragma once

#include <cstdint>

#include "profcore/detail/trace/count/sparse_tree.hpp"
#include "profcore/trace/counters.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

constexpr std::uint64_t join_halves(std::uint32_t high, std::uint32_t low) noexcept {
  return std::uint64_t{high} << 32 | low;
}

/// The address of a call as a frame, which then sorts as the address does.
constexpr context_frame as_frame(std::uint64_t call_site) noexcept {
  return {0, static_cast<std::uint32_t>(call_site >> 32), static_cast<std::uint32_t>(call_site)};
}
constexpr context_frame as_frame(const context_frame& frame) noexcept { return frame; }
constexpr std::uint64_t place_of(const context_frame& frame) noexcept {
  return join_halves(frame.line_offset, frame.discriminator);
}

struct frame_step : context_frame {
  std::uint64_t hash(std::uint64_t seed, std::uint32_t parent) const noexcept {
    return hash_words(seed, join_halves(parent, function), place_of(*this));
  }
};

/// Contexts, each with its number of frames.
struct context_paths : sparse_tree<frame_step> {
  static constexpr std::uint32_t empty = 0;

  context_paths() : sparse_tree({}) {}

  std::uint32_t extend(std::uint32_t outer, const context_frame& frame) {
    return sparse_tree::extend(outer, {frame});
  }

  /// Whether it ends in a sequence of up to `longest` frames that directly repeats.
  bool ends_in_repeat(std::uint32_t path, std::uint32_t longest) const noexcept {
    std::uint32_t earlier = parent(path);
    for (std::uint32_t length = 1; length <= longest && length <= depth(path) / 2;
         ++length, earlier = parent(earlier)) {
      std::uint32_t matched = 0;
      for (std::uint32_t a = path, b = earlier; matched < length && last(a) == last(b);
           a = parent(a), b = parent(b))
        ++matched;
      if (matched == length) return true;
    }
    return false;
  }
};

}  // namespace profcore::inline v1::trace::detail
