#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/core/config.hpp"
#include "profcore/detail/base/hash.hpp"

namespace profcore::inline v1::detail {

inline constexpr std::uint32_t no_index = ~std::uint32_t{0};

/// Finds items by hash in a dense array that the caller keeps. Open addressing, at most half full.
class hash_index {
 public:
  std::uint64_t seed() const noexcept { return seed_; }
  std::size_t size() const noexcept { return size_; }

  /// The item that `matches(index)` accepts, or `no_index`.
  template <class Matches>
  std::uint32_t find(std::uint64_t hash, Matches&& matches) const {
    if (slots_.empty()) return no_index;
    const auto tag = static_cast<std::uint32_t>(hash >> 32);
    for (std::size_t i = tag & mask_;; i = (i + 1) & mask_) {
      const auto index = static_cast<std::uint32_t>(slots_[i]);
      if (index == no_index || (slots_[i] >> 32 == tag && matches(index))) return index;
    }
  }

  /// Asks for the memory that `find` will read first.
  PROFCORE_DETAIL_ALWAYS_INLINE void expect(std::uint64_t hash) const noexcept {
    if (!slots_.empty()) prefetch(&slots_[static_cast<std::uint32_t>(hash >> 32) & mask_]);
  }

  /// The first item that `find` would try, or `no_index`.
  std::uint32_t guess(std::uint64_t hash) const noexcept {
    return find(hash, [](std::uint32_t) { return true; });
  }

  /// Adds an item that `find` did not find.
  void insert(std::uint64_t hash, std::uint32_t index) {
    if (++size_ * 2 > slots_.size()) reserve(size_);
    place(hash >> 32 << 32 | index);
  }

  PROFCORE_DETAIL_NOINLINE void reserve(std::size_t items) {
    if (items * 2 <= slots_.size()) return;
    std::vector<std::uint64_t> old(std::bit_ceil(std::max<std::size_t>(items * 2, 16)), free_slot);
    old.swap(slots_);
    mask_ = slots_.size() - 1;
    for (const std::uint64_t slot : old) {
      if (slot != free_slot) place(slot);
    }
  }

  /// Takes time in proportion to the items held, however large the index once was.
  void clear() noexcept {
    if (size_ * 16 + 64 < slots_.size()) slots_.clear();
    for (std::uint64_t& slot : slots_) slot = free_slot;
    size_ = 0;
  }

 private:
  static constexpr std::uint64_t free_slot = ~std::uint64_t{0};

  void place(std::uint64_t slot) noexcept {
    std::size_t i = static_cast<std::size_t>(slot >> 32) & mask_;
    while (slots_[i] != free_slot) i = (i + 1) & mask_;
    slots_[i] = slot;
  }

  std::vector<std::uint64_t> slots_;  // The top half of the hash, then the index.
  std::size_t size_ = 0, mask_ = 0;
  std::uint64_t seed_ = new_hash_seed();
};

/// A hash map that iterates in order of insertion, as the standard library's doesn't. Adding a key may move the
/// entries.
template <class Key, class Value>
class table {
 public:
  struct entry {
    Key key;
    Value value;
  };
  struct insertion {
    Value& value;
    bool is_new;
  };

  /// The value of `key`, which is added with `Value{}` if need be.
  insertion insert(const Key& key) {
    const std::uint64_t hash = hash_key(index_.seed(), key);
    const std::uint32_t found = lookup(hash, key);
    if (found != no_index) [[likely]]
      return {entries_[found].value, false};
    return {append(hash, key), true};
  }
  Value& operator[](const Key& key) { return insert(key).value; }

  /// Says that `key` will soon be looked up. GCC drops a call that only prefetches, unless it is inlined first.
  PROFCORE_DETAIL_ALWAYS_INLINE void expect(const Key& key) const noexcept {
    index_.expect(hash_key(index_.seed(), key));
  }

  /// The second step, some time after `expect`: asks for the entry that the key is likely to have.
  PROFCORE_DETAIL_ALWAYS_INLINE void expect_entry(const Key& key) const noexcept {
    const std::uint32_t likely = index_.guess(hash_key(index_.seed(), key));
    if (likely != no_index) prefetch(&entries_[likely]);
  }

  /// The place of `key` among the entries, or `no_index`.
  std::uint32_t index_of(const Key& key) const { return lookup(hash_key(index_.seed(), key), key); }

  const Value* find(const Key& key) const {
    const std::uint32_t found = index_of(key);
    return found == no_index ? nullptr : &entries_[found].value;
  }
  Value* find(const Key& key) { return const_cast<Value*>(std::as_const(*this).find(key)); }

  std::size_t size() const noexcept { return entries_.size(); }
  bool empty() const noexcept { return entries_.empty(); }
  entry* begin() noexcept { return entries_.data(); }
  entry* end() noexcept { return begin() + size(); }
  const entry* begin() const noexcept { return entries_.data(); }
  const entry* end() const noexcept { return begin() + size(); }

  void reserve(std::size_t items) {
    entries_.reserve(items);
    index_.reserve(items);
  }
  void clear() noexcept {
    entries_.clear();
    index_.clear();
  }

 private:
  std::uint32_t lookup(std::uint64_t hash, const Key& key) const {
    return index_.find(hash, [&](std::uint32_t i) { return entries_[i].key == key; });
  }

  PROFCORE_DETAIL_NOINLINE Value& append(std::uint64_t hash, const Key& key) {
    entries_.push_back(entry{key, Value{}});
    index_.insert(hash, static_cast<std::uint32_t>(entries_.size() - 1));
    return entries_.back().value;
  }

  std::vector<entry> entries_;
  hash_index index_;
};

}  // namespace profcore::inline v1::detail
