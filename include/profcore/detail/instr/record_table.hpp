#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/string_pool.hpp"
#include "profcore/instr/record.hpp"

namespace profcore::inline v1::instr::detail {

/// The sizes in which two records must agree to be summed element by element.
struct record_shape {
  std::uint32_t counters = 0, bitmap_bytes = 0, uniformity_bytes = 0;
  std::uint32_t sites[value_kind_count] = {};
  std::uint32_t is_pseudo = 0;

  std::uint32_t all_sites() const noexcept { return sites[0] + sites[1] + sites[2]; }
  friend bool operator==(const record_shape&, const record_shape&) = default;
};

inline record_shape shape_of(const record& view) noexcept {
  const auto size = [](auto items) { return static_cast<std::uint32_t>(items.size()); };
  return {size(view.counters),
          size(view.bitmap),
          size(view.uniformity),
          {size(view.sites_by_kind[0]), size(view.sites_by_kind[1]), size(view.sites_by_kind[2])},
          view.has_pseudo_counts() ? 1U : 0U};
}

/// How a sum came about. LLVM leaves a lone record as it is, so the rules of `settle` depend on this.
struct history {
  std::uint8_t records = 0;  // 0, 1, or 2 for more.
  bool weighted = false;

  static history of_one(std::uint64_t weight) noexcept { return {1, weight != 1}; }
  void add(history other) noexcept {
    records = records + other.records > 1 ? 2 : records | other.records;
    weighted = weighted || other.weighted;
  }
};

/// The sums of a merge, in flat arrays. Records that clash stay apart until `settle`, so that nothing
/// depends on their order.
template <class = void>
struct record_table {
  struct entry {
    std::string_view name;
    std::uint64_t name_hash = 0, hash = 0;
    std::size_t first_counter = 0, first_bit_byte = 0;
    record_shape shape;
    std::uint32_t first_site = 0;
    history added;
  };

  /// Unknown targets all have the value 0, and stay apart. The largest of one input joins the largest of
  /// the next, and so on: unlike joining by position, that gives the same sums in any grouping.
  struct value_key {
    std::uint32_t site = 0, rank = 0;
    std::uint64_t value = 0;

    std::uint64_t hash(std::uint64_t seed) const noexcept {
      return hash_words(seed, std::uint64_t{site} << 32 | rank, value);
    }
    friend bool operator==(const value_key&, const value_key&) = default;
  };

  std::vector<entry> entries;
  std::vector<std::uint64_t> counters;
  std::vector<std::uint8_t> bits;  // For each entry, its bitmap and then its uniformity bits.
  table<value_key, std::uint64_t> values;
  std::uint32_t site_count = 0;
  text_arena names;
  bool values_overflowed = false;

  void reserve(std::size_t more_entries, std::size_t more_counters) {
    if (!entries.empty()) return;
    entries.reserve(more_entries);
    index_.reserve(more_entries);
    counters.reserve(more_counters);
  }

  /// The index of the entry for this function and shape. A new one borrows `name`: see `own_names`.
  std::uint32_t find_or_add(std::string_view name, std::uint64_t name_hash, std::uint64_t hash,
                            const record_shape& shape) {
    std::uint64_t key = hash_words(index_.seed(), name_hash, hash);
    key = hash_words(key, std::uint64_t{shape.counters} << 32 | shape.bitmap_bytes,
                     std::uint64_t{shape.sites[0]} << 32 | shape.sites[1]);
    if ((shape.sites[2] | shape.uniformity_bytes) != 0)
      key = hash_words(key, shape.sites[2], shape.uniformity_bytes);
    const std::uint32_t found = index_.find(key, [&](std::uint32_t i) {
      const entry& old = entries[i];
      return old.name_hash == name_hash && old.hash == hash && old.shape == shape && old.name == name;
    });
    if (found != no_index) return found;
    const auto index = static_cast<std::uint32_t>(entries.size());
    entries.push_back({name, name_hash, hash, counters.size(), bits.size(), shape, site_count, {}});
    index_.insert(key, index);
    counters.resize(counters.size() + shape.counters);
    bits.resize(bits.size() + shape.bitmap_bytes);
    bits.resize(bits.size() + shape.uniformity_bytes, 0xff);
    site_count += shape.all_sites();
    return index;
  }

  /// Copies the names that were borrowed since the last call, or keeps `lender` if they are most of it.
  void own_names(byte_buffer lender = {}) {
    std::size_t borrowed = 0;
    for (std::size_t i = owned_names_; i < entries.size(); ++i) borrowed += entries[i].name.size();
    if (!lender.empty() && borrowed > lender.size() / 2) {
      names.adopt(std::move(lender));
      owned_names_ = entries.size();
    }
    for (; owned_names_ < entries.size(); ++owned_names_)
      entries[owned_names_].name = names.copy(entries[owned_names_].name);
  }

  std::span<std::uint64_t> counters_of(const entry& of) noexcept {
    return {counters.data() + of.first_counter, of.shape.counters};
  }
  std::span<std::uint8_t> bitmap_of(const entry& of) noexcept {
    return {bits.data() + of.first_bit_byte, of.shape.bitmap_bytes};
  }
  std::span<std::uint8_t> uniformity_of(const entry& of) noexcept {
    return {bits.data() + of.first_bit_byte + of.shape.bitmap_bytes, of.shape.uniformity_bytes};
  }

  void add_counters(const entry& to, const std::uint64_t* added, std::uint64_t weight) noexcept {
    for (std::uint64_t& sum : counters_of(to)) {
      const std::uint64_t count = *added++;
      if (to.shape.is_pseudo == 0) {
        add_weighted(sum, count, weight);
      } else if (count > sum) {
        sum = count;
      }
    }
  }
  void add_bitmap(const entry& to, const std::uint8_t* added) noexcept {
    for (std::uint8_t& byte : bitmap_of(to)) byte |= *added++;
  }
  void add_uniformity(const entry& to, const std::uint8_t* added) noexcept {
    for (std::uint8_t& byte : uniformity_of(to)) byte &= *added++;
  }

  void add_value(const value_key& key, std::uint64_t count, std::uint64_t weight) {
    if (add_weighted(values[key], count, weight)) values_overflowed = true;
  }

  void add_site(std::uint32_t site, value_site seen, std::uint64_t weight) {
    const auto precedes = [&](std::size_t a, std::size_t b) {
      return seen[a].count != seen[b].count ? seen[a].count > seen[b].count : a < b;
    };
    if (seen.size() <= 16) {
      for (std::size_t i = 0; i < seen.size(); ++i) {
        std::uint32_t rank = 0;
        for (std::size_t j = 0; j < seen.size(); ++j)
          rank += seen[j].value == seen[i].value && precedes(j, i) ? 1U : 0U;
        add_value({site, rank, seen[i].value}, seen[i].count, weight);
      }
      return;
    }
    std::vector<word_pair> falling(seen.size());
    for (std::size_t i = 0; i < seen.size(); ++i) falling[i] = {~seen[i].count, i};
    std::sort(falling.begin(), falling.end());
    table<std::uint64_t, std::uint64_t> repeats;
    for (const word_pair& next : falling) {
      const value_count& each = seen[to_size(next.second)];
      add_value({site, static_cast<std::uint32_t>(repeats[each.value]++), each.value}, each.count, weight);
    }
  }

  void add(const record& view, std::uint64_t weight) {
    entry& to = entries[find_or_add(view.name, view.name_hash, view.hash, shape_of(view))];
    own_names();
    to.added.add(history::of_one(weight));
    add_counters(to, view.counters.data(), weight);
    add_bitmap(to, view.bitmap.data());
    add_uniformity(to, view.uniformity.data());
    std::uint32_t site = to.first_site;
    for (const std::span<const value_site> sites : view.sites_by_kind) {
      for (const value_site seen : sites) add_site(site++, seen, weight);
    }
  }

  /// Frees what only adding needs.
  void close() noexcept { index_ = {}; }

  record_table copy() const {
    record_table twin;
    twin.entries = entries;
    twin.counters = counters;
    twin.bits = bits;
    twin.values = values;
    twin.site_count = site_count;
    twin.values_overflowed = values_overflowed;
    twin.index_ = index_;
    twin.own_names();
    return twin;
  }

  /// Adds another table. `renamed` gives the new hash of each name that has changed in it.
  void absorb(record_table& other, const table<std::uint64_t, std::uint64_t>& renamed = {}) {
    std::vector<std::uint32_t> new_site(other.site_count);
    std::vector<std::uint8_t> holds_names(other.site_count);
    for (const entry& from : other.entries) {
      entry& to = entries[find_or_add(from.name, from.name_hash, from.hash, from.shape)];
      to.added.add(from.added);
      add_counters(to, other.counters_of(from).data(), 1);
      add_bitmap(to, other.bitmap_of(from).data());
      add_uniformity(to, other.uniformity_of(from).data());
      for (std::uint32_t i = 0; i < from.shape.all_sites(); ++i) {
        new_site[from.first_site + i] = to.first_site + i;
        holds_names[from.first_site + i] = i - from.shape.sites[0] >= from.shape.sites[1];
      }
    }
    // The other's blocks are taken whole, so that its names need no copying.
    names.absorb(std::move(other.names));
    owned_names_ = entries.size();
    for (const auto& [key, count] : other.values) {
      const std::uint64_t* const new_value = holds_names[key.site] != 0 ? renamed.find(key.value) : nullptr;
      add_value({new_site[key.site], key.rank, new_value != nullptr ? *new_value : key.value}, count, 1);
    }
    values_overflowed = values_overflowed || other.values_overflowed;
  }

 private:
  hash_index index_;
  std::size_t owned_names_ = 0;
};

}  // namespace profcore::inline v1::instr::detail
