#pragma once

#include <cstdint>

#include "profcore/detail/base/table.hpp"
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

/// Numbers contexts. Each is a context with a smaller number and one more frame.
template <class = void>
class context_paths {
 public:
  static constexpr std::uint32_t empty = 0;

  context_paths() { depths_.insert({no_index, {}}); }

  std::uint32_t extend(std::uint32_t path, const context_frame& frame) {
    if (const std::uint32_t known = depths_.index_of({path, frame}); known != no_index) return known;
    const std::uint32_t deeper = depth(path) + 1;
    depths_[{path, frame}] = deeper;
    return size() - 1;
  }

  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(depths_.size()); }
  std::uint32_t outer(std::uint32_t path) const noexcept { return depths_.begin()[path].key.outer; }
  const context_frame& last(std::uint32_t path) const noexcept { return depths_.begin()[path].key.last; }
  std::uint32_t depth(std::uint32_t path) const noexcept { return depths_.begin()[path].value; }

  /// Whether it ends in a sequence of up to `longest` frames that directly repeats.
  bool ends_in_repeat(std::uint32_t path, std::uint32_t longest) const noexcept {
    std::uint32_t earlier = outer(path);
    for (std::uint32_t length = 1; length <= longest && length <= depth(path) / 2;
         ++length, earlier = outer(earlier)) {
      std::uint32_t matched = 0;
      for (std::uint32_t a = path, b = earlier; matched < length && last(a) == last(b); a = outer(a), b = outer(b))
        ++matched;
      if (matched == length) return true;
    }
    return false;
  }

 private:
  struct link {
    std::uint32_t outer;
    context_frame last;

    std::uint64_t hash(std::uint64_t seed) const noexcept {
      return hash_words(seed, join_halves(outer, last.function), place_of(last));
    }
    friend bool operator==(const link&, const link&) = default;
  };

  table<link, std::uint32_t> depths_;
};

}  // namespace profcore::inline v1::trace::detail
