#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/base/sort_names.hpp"
#include "profcore/detail/bolt/fdata_reader.hpp"

namespace profcore::inline v1::bolt::detail {

/// llvm-bolt reads the counts of fdata as signed.
inline constexpr std::uint64_t max_fdata_count = max_u64 >> 1;

/// Plain values in a `byte_buffer`, which grows by remapping. A vector would fault in fresh pages at each doubling.
template <class T>
class plain_array {
 public:
  std::size_t size() const noexcept { return bytes_.size() / sizeof(T); }
  T& operator[](std::size_t i) noexcept { return reinterpret_cast<T*>(bytes_.data())[i]; }
  const T& operator[](std::size_t i) const noexcept { return reinterpret_cast<const T*>(bytes_.bytes().data())[i]; }
  PROFCORE_DETAIL_ALWAYS_INLINE void push_back(const T& item) { new (bytes_.extend(sizeof(T))) T(item); }
  void clear() noexcept { bytes_.clear(); }

 private:
  byte_buffer bytes_;
};

/// The sums of fdata records. Counts are added in place, and a log of their old values undoes a bad input.
template <class = void>
class record_table {
 public:
  string_pool& spellings() noexcept { return spellings_; }
  std::size_t size() const noexcept { return entries_.size(); }
  bool overflowed() const noexcept { return overflowed_; }

  void begin_input(std::uint64_t weight) noexcept {
    weight_ = weight;
    ++input_;
    undo_.clear();
    overflowed_before_ = overflowed_;
    previous_ = no_index;
    expected_ = entries_.size() == 0 ? no_index : 0;
  }

  void undo_input() noexcept {
    for (std::size_t i = 0; i < undo_.size(); ++i) {
      const old_value& old = undo_[i];
      entry& changed = entries_[old.index];
      changed.count = old.count;
      changed.mispredicted = old.mispredicted;
      changed.last_input = old.last_input;
    }
    overflowed_ = overflowed_before_;
  }

  /// The record that followed the previous one the last time.
  const record_pattern* expected() const noexcept {
    return expected_ == no_index ? nullptr : &entries_[expected_].pattern;
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void take_expected(std::uint64_t count, std::uint64_t mispredicted) {
    const std::uint32_t index = std::exchange(expected_, entries_[expected_].follower);
    if (expected_ != no_index) entries_[expected_].pattern.to.prefetch_name();
    add_to(index, count, mispredicted);
  }

  result<void> take(const record& added) {
    if (expected_ == no_index || !has_key(expected_, added)) expected_ = find_or_add(added);
    take_expected(added.count, added.mispredicted);
    return {};
  }

  void take_all(std::span<const record> added) {
    for (const record& each : added) index_.expect(hash_of(each));
    for (const record& each : added) {
      const std::uint32_t likely = index_.guess(hash_of(each));
      if (likely == no_index) continue;
      prefetch(&keys_[likely], sizeof(key));
      prefetch(&entries_[likely], sizeof(entry));
    }
    for (const record& each : added) add_to(find_or_add(each), each.count, each.mispredicted);
    expected_ = entries_[previous_].follower;
  }

  void take(const profile& checked) {
    std::vector<std::uint32_t> ids;
    ids.reserve(checked.symbols.size());
    for (const std::string& name : checked.symbols) ids.push_back(spellings_.intern(escape_symbol(name)));
    for (const record& each : checked.records) (void)take(renumbered(each, ids));
  }

  void take(const record_table& other) {
    std::vector<std::uint32_t> ids(other.spellings_.size());
    for (std::uint32_t i = 0; i < ids.size(); ++i) ids[i] = spellings_.intern(other.spellings_[i]);
    index_.reserve(entries_.size() + other.entries_.size() / 2);
    other.for_each([&](const record& each) { (void)take(renumbered(each, ids)); });
    overflowed_ = overflowed_ || other.overflowed_;
  }

  /// Symbols in order of spelling; records by symbol and offset, with memory records last as llvm-bolt needs.
  void finish(profile& out) const {
    const std::vector<std::uint32_t> ranks = list_symbols(out.symbols);
    const std::size_t symbols = out.symbols.size();
    const auto group_of = [&](const record& each) {
      return (each.type == record_type::memory ? symbols : 0) + ranks[each.from.symbol];
    };
    std::vector<std::uint32_t> starts(2 * symbols + 1);
    for_each([&](const record& each) { ++starts[group_of(each) + 1]; });
    for (std::size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
    out.records.resize(starts.back());
    for_each([&](const record& each) { out.records[starts[group_of(each)]++] = renumbered(each, ranks); });
    for (std::uint32_t first = 0, group = 0; first < out.records.size(); first = starts[group++]) {
      std::sort(out.records.data() + first, out.records.data() + starts[group],
                [](const record& a, const record& b) { return comes_before(a, b); });
    }
    if (!out.header.lists_symbols) return;
    for (record& each : out.records) each.count = 1;
  }

 private:
  struct entry {
    record_pattern pattern;
    std::uint64_t count = 0, mispredicted = 0;
    std::uint32_t follower = no_index;
    std::uint32_t last_input = 0;  // 0 if only inputs that were undone had it.
  };
  struct old_value {
    std::uint64_t count, mispredicted;
    std::uint32_t index, last_input;
  };

  struct key {
    basic_site<std::uint32_t> from, to;
  };

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const entry& each = entries_[i];
      if (each.last_input != 0)
        visit(record{keys_[i].from, keys_[i].to, each.count, each.mispredicted, each.pattern.type});
    }
  }

  bool has_key(std::uint32_t index, const record& b) const noexcept {
    return keys_[index].from == b.from && keys_[index].to == b.to && entries_[index].pattern.type == b.type;
  }

  static std::uint64_t kinds_of(const record& each) noexcept {
    return std::uint64_t{static_cast<std::uint8_t>(each.from.kind)} * 4 + static_cast<std::uint8_t>(each.to.kind);
  }

  static bool comes_before(const record& a, const record& b) noexcept {
    if (a.from.offset != b.from.offset) return a.from.offset < b.from.offset;
    if (a.to.symbol != b.to.symbol) return a.to.symbol < b.to.symbol;
    return a.to.offset != b.to.offset ? a.to.offset < b.to.offset : kinds_of(a) < kinds_of(b);
  }

  static record renumbered(record each, const std::vector<std::uint32_t>& ids) noexcept {
    each.from.symbol = ids[each.from.symbol];
    if (each.type == record_type::sample) {
      each.to = {};
    } else {
      each.to.symbol = ids[each.to.symbol];
    }
    if (each.type != record_type::branch) each.mispredicted = 0;
    return each;
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void add(std::uint64_t& total, std::uint64_t count) noexcept {
    add_weighted(total, count, weight_);
    if (total <= max_fdata_count) [[likely]]
      return;
    total = max_fdata_count;
    overflowed_ = true;
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void add_to(std::uint32_t index, std::uint64_t count, std::uint64_t mispredicted) {
    entry& found = entries_[previous_ = index];
    if (found.last_input != input_)
      undo_.push_back({found.count, found.mispredicted, index, std::exchange(found.last_input, input_)});
    add(found.count, count);
    if (mispredicted != 0) add(found.mispredicted, mispredicted);
  }

  std::uint64_t hash_of(const record& each) const noexcept {
    return hash_words(hash_words(index_.seed(), each.from.symbol, each.to.symbol), each.from.offset,
                      each.to.offset);
  }

  site_pattern pattern_of(record_type type, const basic_site<std::uint32_t>& site) const noexcept {
    return {kind_digit(type, site.kind), spellings_[site.symbol], site.offset};
  }

  std::uint32_t find_or_add(const record& added) {
    const std::uint64_t hash = hash_of(added);
    std::uint32_t found = index_.find(hash, [&](std::uint32_t i) { return has_key(i, added); });
    if (found == no_index) {
      found = static_cast<std::uint32_t>(entries_.size());
      entries_.push_back({{pattern_of(added.type, added.from), pattern_of(added.type, added.to), added.type}});
      keys_.push_back({added.from, added.to});
      index_.insert(hash, found);
    }
    if (previous_ != no_index) entries_[previous_].follower = found;
    return found;
  }

  /// Returns each spelling's index in `names`.
  std::vector<std::uint32_t> list_symbols(std::vector<std::string>& names) const {
    std::vector<std::uint32_t> ranks(spellings_.size(), no_index);
    for_each([&](const record& each) {
      ranks[each.from.symbol] = 0;
      if (each.type != record_type::sample) ranks[each.to.symbol] = 0;
    });
    for (const std::uint32_t id : sort_names(spellings_.all())) {
      if (ranks[id] == no_index) continue;
      ranks[id] = static_cast<std::uint32_t>(names.size());
      names.push_back(unescape_symbol(spellings_[id]));
    }
    return ranks;
  }

  string_pool spellings_;
  plain_array<entry> entries_;
  plain_array<key> keys_;  // Apart from the entries, since an expected record does not need its key.
  hash_index index_;
  plain_array<old_value> undo_;
  std::uint64_t weight_ = 1;
  std::uint32_t input_ = 0, previous_ = no_index, expected_ = no_index;
  bool overflowed_ = false, overflowed_before_ = false;
};

}  // namespace profcore::inline v1::bolt::detail
