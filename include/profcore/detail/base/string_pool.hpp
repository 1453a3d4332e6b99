#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/arena.hpp"
#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1::detail {

/// Gives each distinct string a dense id and one lasting copy.
class string_pool {
 public:
  std::uint32_t intern(std::string_view text) {
    const std::uint64_t hash = hash_text(index_.seed(), text);
    const std::uint32_t found = lookup(hash, text);
    if (found != no_index) return found;
    const auto id = static_cast<std::uint32_t>(strings_.size());
    strings_.push_back(texts_.copy(text));
    index_.insert(hash, id);
    return id;
  }

  /// The id of `text`, or `no_index`.
  std::uint32_t find(std::string_view text) const { return lookup(hash_text(index_.seed(), text), text); }

  std::string_view operator[](std::uint32_t id) const noexcept { return strings_[id]; }
  std::span<const std::string_view> all() const noexcept { return strings_; }
  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(strings_.size()); }

 private:
  std::uint32_t lookup(std::uint64_t hash, std::string_view text) const {
    return index_.find(hash, [&](std::uint32_t id) { return strings_[id] == text; });
  }

  arena texts_;
  std::vector<std::string_view> strings_;
  hash_index index_;
};

}  // namespace profcore::inline v1::detail
