// For loops over functions in another order than that in which they were made, which would wait for each list.
#pragma once

#include <algorithm>
#include <cstddef>

#include "profcore/core/bytes.hpp"
#include "profcore/detail/sample/model.hpp"

namespace profcore::inline v1::sample::detail {

/// Asks for the first lists that lie `Level` pointers from `samples`.
template <int Level>
PROFCORE_DETAIL_ALWAYS_INLINE void prefetch_lists(const function& samples) noexcept {
  const std::size_t lines = std::min<std::size_t>(samples.body.size(), 12),
                    inlinees = std::min<std::size_t>(samples.inlinees.size(), 4);
  if constexpr (Level == 1) {
    prefetch(samples.body.data(), lines * sizeof(body_line));
    prefetch(samples.inlinees.data(), inlinees * sizeof(function));
  } else {
    for (std::size_t i = 0; i < inlinees; ++i) prefetch_lists<Level - 1>(samples.inlinees[i]);
  }
}

/// For those who read the texts of names, once the lists have arrived.
PROFCORE_DETAIL_ALWAYS_INLINE void prefetch_names(const function& top) noexcept {
  prefetch(top.name.text().data());
  for (std::size_t i = 0; i < std::min<std::size_t>(top.inlinees.size(), 4); ++i) {
    const function& inlinee = top.inlinees[i];
    prefetch(inlinee.name.text().data());
    if (!inlinee.inlinees.empty()) prefetch(inlinee.inlinees[0].name.text().data());
  }
}

/// Call before visiting `function_at(i)`, if those below `end` will follow.
template <class FunctionAt>
PROFCORE_DETAIL_ALWAYS_INLINE void look_ahead(std::size_t i, std::size_t end, FunctionAt function_at) noexcept {
  if (i + 10 < end) prefetch(&function_at(i + 10), sizeof(function));
  if (i + 6 < end) prefetch_lists<1>(function_at(i + 6));
  if (i + 4 < end) prefetch_lists<2>(function_at(i + 4));
  if (i + 2 < end) prefetch_lists<3>(function_at(i + 2));
}

}  // namespace profcore::inline v1::sample::detail
