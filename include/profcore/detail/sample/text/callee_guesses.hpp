#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/core/bytes.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/sample/model.hpp"

namespace profcore::inline v1::sample::detail {

/// Remembers which function was last inlined at a place in another. It nearly always is the same again, and
/// comparing a name is cheaper than finding its end, hashing it and looking it up.
template <class = void>
class callee_guesses {
 public:
  /// Where the parser is in a function: before its first call site, or after that of a guess.
  struct position {
    std::uint32_t guess = 0;
    bool is_after = false;
  };

  struct guess {
    std::string_view text;  ///< Empty for a new place.
    std::uint32_t name = 0;
    std::uint32_t caller = no_index;
    line_location site;
    /// What came first inside this call site and next after it, the last time. That spares hashing the place.
    std::uint32_t successors[2] = {};

    bool is_for(std::uint32_t function, line_location at) const noexcept {
      return caller == function && site.offset == at.offset && site.discriminator == at.discriminator;
    }
  };

  std::uint32_t find(position from, std::uint32_t caller, line_location site) {
    std::uint32_t found = guesses_[from.guess].successors[from.is_after];
    if (!guesses_[found].is_for(caller, site)) [[unlikely]] {
      found = look_up(caller, site);
      guesses_[from.guess].successors[from.is_after] = found;
    }
    for (const std::uint32_t coming : guesses_[found].successors) prefetch(guesses_[coming].text.data());
    return found;
  }

  guess& operator[](std::uint32_t index) noexcept { return guesses_[index]; }

 private:
  PROFCORE_DETAIL_NOINLINE std::uint32_t look_up(std::uint32_t caller, line_location site) {
    const std::uint64_t hash = hash_words(index_.seed(), caller, location_word(site));
    std::uint32_t found = index_.find(hash, [&](std::uint32_t i) { return guesses_[i].is_for(caller, site); });
    if (found == no_index) {
      index_.insert(hash, found = static_cast<std::uint32_t>(guesses_.size()));
      guesses_.push_back({{}, 0, caller, site});
    }
    return found;
  }

  std::vector<guess> guesses_ = std::vector<guess>(1);
  hash_index index_;
};

}  // namespace profcore::inline v1::sample::detail
