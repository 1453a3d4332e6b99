#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "profcore/trace/counter_writer.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

inline std::uint64_t origin_address(const code_layout& layout, address_origin origin) noexcept {
  if (origin == address_origin::zero) return 0;
  return origin == address_origin::code_segment ? layout.base_address() : layout.first_load_address;
}

/// Counters are plain values, so a user's may break the rules.
inline result<void> check_counters(const counters& counts) {
  bool is_valid = counts.contexts != context_form::none || counts.blocks.size() == 1;
  for (const counter_block& block : counts.blocks) {
    for (const context_frame& frame : block.frames) is_valid = is_valid && frame.function < counts.names.size();
    for (const range_count& range : block.ranges) is_valid = is_valid && range.first <= range.last;
  }
  if (is_valid) return {};
  return fail(errc::invalid_argument,
              {"the counters have a backward range, an unlisted name or a wrong number of blocks"});
}

/// Collapses recursion, shortest sequences first and from the outermost frame on, then applies `depth`.
template <class Frame>
void shorten_context(std::vector<Frame>& frames, std::uint32_t longest_repeat, std::uint32_t depth) {
  for (std::size_t length = 1; length <= longest_repeat && 2 * length <= frames.size(); ++length) {
    std::size_t kept = length, matched = 0;
    for (std::size_t i = length; i < frames.size(); ++i) {
      matched = frames[i] == frames[kept - length] ? matched + 1 : 0;
      frames[kept++] = frames[i];
      if (matched == length) {
        kept -= length;
        matched = 0;
      }
    }
    frames.resize(kept);
  }
  if (frames.size() > depth) frames.erase(frames.begin(), frames.end() - static_cast<std::ptrdiff_t>(depth));
}

}  // namespace profcore::inline v1::trace::detail
