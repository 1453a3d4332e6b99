#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1::detail {

/// Owns text whose address never changes, even when the arena is moved.
class text_arena {
 public:
  std::string_view copy(std::string_view text) {
    if (text.size() > room_) {
      block_size_ = std::min(block_size_ * 2, std::size_t{1} << 20);
      room_ = std::max(text.size(), block_size_);
      blocks_.emplace_back().reserve(room_);
    }
    if (text.empty()) return {};
    room_ -= text.size();
    blocks_.back().put(text);
    return blocks_.back().text().substr(blocks_.back().size() - text.size());
  }

  /// Keeps a whole block without copying it.
  std::string_view adopt(byte_buffer block) {
    room_ = 0;
    return blocks_.emplace_back(std::move(block)).text();
  }

  void absorb(text_arena&& other) {
    for (byte_buffer& block : other.blocks_) adopt(std::move(block));
    other = {};
  }

 private:
  std::vector<byte_buffer> blocks_;
  std::size_t room_ = 0, block_size_ = 512;
};

/// Gives each distinct string a dense id and one lasting copy.
class string_pool {
 public:
  std::uint32_t intern(std::string_view text) {
    const std::uint64_t hash = hash_text(index_.seed(), text);
    const std::uint32_t found = lookup(hash, text);
    if (found != no_index) return found;
    const auto id = static_cast<std::uint32_t>(strings_.size());
    strings_.push_back(arena_.copy(text));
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

  text_arena arena_;
  std::vector<std::string_view> strings_;
  hash_index index_;
};

}  // namespace profcore::inline v1::detail
