#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/instr/heap_profile.hpp"

namespace profcore::inline v1::instr::detail {

/// Whether a symbol or a file can be named in the section's list of names.
constexpr bool fits_name_list(std::string_view name) noexcept {
  return !name.empty() && name.find(name_separator) == std::string_view::npos;
}

/// A profile in which each frame and each function stands once.
template <class = void>
class heap_builder {
 public:
  heap_profile heap;

  /// The stack that has `frame` inside the stack `caller`.
  std::uint32_t push(heap_frame frame, std::uint32_t caller) {
    frame.caller = caller;
    const std::uint64_t hash = hash_words(hash_words(frames_.seed(), frame.function, caller),
                                          std::uint64_t{frame.line_offset} << 32 | frame.column);
    const std::uint32_t found = frames_.find(hash, [&](std::uint32_t i) { return heap.frames[i] == frame; });
    if (found != no_index) return found;
    const auto index = static_cast<std::uint32_t>(heap.frames.size());
    heap.frames.push_back(frame);
    frames_.insert(hash, index);
    return index;
  }

  std::uint32_t stack_of(std::span<const heap_frame> innermost_first) {
    std::uint32_t stack = no_frame;
    for (std::size_t i = innermost_first.size(); i-- > 0;) stack = push(innermost_first[i], stack);
    return stack;
  }

  /// Valid until another is asked for.
  heap_function& function(std::uint64_t name_hash) { return heap.functions[index_of(name_hash)]; }

  /// The place of a function in `heap.functions`, to which it is added if need be.
  std::uint32_t index_of(std::uint64_t name_hash) {
    const auto [index, is_new] = functions_.insert(name_hash);
    if (is_new) {
      index = heap.functions.size();
      heap.functions.push_back({name_hash});
    }
    return static_cast<std::uint32_t>(index);
  }

  /// Spends `bytes`, and what the frames and functions since the last call have taken.
  bool charge(memory_budget& budget, std::uint64_t bytes) noexcept {
    const std::uint64_t held =
        2 * (heap.frames.size() * sizeof(heap_frame) + heap.functions.size() * sizeof(heap_function));
    return budget.spend(bytes + held - std::exchange(charged_, held));
  }

 private:
  hash_index frames_;
  table<std::uint64_t, std::uint64_t> functions_;
  std::uint64_t charged_ = 0;
};

}  // namespace profcore::inline v1::instr::detail
