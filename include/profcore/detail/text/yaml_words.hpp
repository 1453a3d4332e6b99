#pragma once

#include <array>

#include "profcore/detail/base/text.hpp"

namespace profcore::inline v1::detail {

/// A letter, a digit or `_`. It is a table, since no branch predicts their mix in a mangled name.
inline bool is_in_yaml_word(char c) noexcept {
  static constexpr std::array<bool, 256> answers = [] {
    std::array<bool, 256> each = {};
    for (unsigned char i = 0; i < 128; ++i) each[i] = is_alphanumeric(static_cast<char>(i)) || i == '_';
    return each;
  }();
  return answers[static_cast<unsigned char>(c)];
}

}  // namespace profcore::inline v1::detail
