#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1::detail::match {

/// Levenshtein distance by Myers's bit-parallel method: 64 rows of the table at a time, and only the columns
/// within `bound` of the diagonal.
template <class = void>
class edit_measure {
 public:
  /// The distance, or some number above `bound` if it is above `bound`.
  std::size_t operator()(std::string_view a, std::string_view b, std::size_t bound) {
    while (!a.empty() && !b.empty() && a.front() == b.front()) a.remove_prefix(1), b.remove_prefix(1);
    while (!a.empty() && !b.empty() && a.back() == b.back()) a.remove_suffix(1), b.remove_suffix(1);
    if (a.size() > b.size()) std::swap(a, b);
    if (a.empty() || b.size() - a.size() > bound) return b.size() - a.size();
    bound = std::min(bound, b.size());
    steps_.assign(b.size(), 1);
    std::size_t first = 0;
    std::ptrdiff_t corner = 0;  // The table's value at the top of the stripe, in column `first`.
    for (std::size_t top = 0; top < a.size(); top += 64) {
      const std::string_view rows = a.substr(top, 64);
      for (; first + bound < top; ++first) corner += steps_[first];
      const std::size_t last = std::min(b.size(), top + rows.size() + bound);
      advance(rows, b, first, last);
      corner += static_cast<std::ptrdiff_t>(rows.size());
      std::ptrdiff_t value = corner, least = corner;
      for (std::size_t i = first; i < last; ++i) least = std::min(least, value += steps_[i]);
      if (static_cast<std::size_t>(least) > bound) return static_cast<std::size_t>(least);
      if (top + 64 >= a.size()) return static_cast<std::size_t>(value);
    }
    return 0;
  }

 private:
  /// Carries `steps_`, the differences along a row, from the top of a stripe to its bottom.
  void advance(std::string_view rows, std::string_view columns, std::size_t first, std::size_t last) noexcept {
    for (std::size_t i = 0; i < rows.size(); ++i) rows_with(rows[i]) |= std::uint64_t{1} << i;
    const std::size_t bottom = rows.size() - 1;
    std::uint64_t rises = max_u64, falls = 0;
    for (std::size_t i = first; i < last; ++i) {
      const std::uint64_t rise_above = steps_[i] > 0 ? 1 : 0, fall_above = steps_[i] < 0 ? 1 : 0;
      const std::uint64_t equal = rows_with(columns[i]) | fall_above;
      const std::uint64_t level = (((equal & rises) + rises) ^ rises) | equal | falls;
      const std::uint64_t right_rises = falls | ~(level | rises), right_falls = rises & level;
      steps_[i] = static_cast<std::int8_t>((right_rises >> bottom & 1) - (right_falls >> bottom & 1));
      const std::uint64_t shifted = right_rises << 1 | rise_above;
      rises = (right_falls << 1 | fall_above) | ~(level | shifted);
      falls = shifted & level;
    }
    for (const char c : rows) rows_with(c) = 0;
  }

  std::uint64_t& rows_with(char c) noexcept { return rows_with_[static_cast<unsigned char>(c)]; }

  std::uint64_t rows_with_[256] = {};
  std::vector<std::int8_t> steps_;
};

}  // namespace profcore::inline v1::detail::match
