#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/instr/merge/function_sum.hpp"

namespace profcore::inline v1::instr::detail {

using sum_list = large_vector<function_sum*>;

/// A pass over sums in the order of their memory reads so little of each that the processor does not look ahead.
PROFCORE_DETAIL_ALWAYS_INLINE function_sum& in_turn(std::span<function_sum* const> sums, std::size_t i) noexcept {
  if (i + 16 < sums.size()) prefetch(sums[i + 16], 64);
  return *sums[i];
}

/// The sums of a merge. Records that clash stay apart until `settle`, so that nothing depends on their order.
///
/// A function may have several sums of one shape too, which `settle` joins. So looking a function up only saves
/// memory, and the first input and the sums of other threads are taken without it.
template <class = void>
class record_table : public sum_builder<> {
 public:
  /// What tells sums apart.
  struct identity {
    std::string_view name;
    std::uint64_t name_hash = 0, hash = 0;
    record_shape shape;
  };

  sum_list sums;

  /// Adds a copy of `view` as a new sum. With `lasting_name`, the name is borrowed. Returns a bound on
  /// its counts.
  std::uint64_t append(const record& view, std::uint64_t weight, bool lasting_name = false) {
    function_sum& to = memory.make_unset(view.name, view.name_hash, view.hash, shape_of(view));
    if (!lasting_name) to.name = memory.copy(view.name);
    to.added = history::of_one(weight);
    std::uint64_t bits = 0;
    for (std::uint64_t* next = to.counters().data(); const std::uint64_t count : view.counters)
      bits |= * next++ = count;
    if (weight != 1 && !to.is_pseudo) {
      for (std::uint64_t& count : to.counters()) count = saturating_multiply(count, weight);
    }
    if (to.has_extras) add_extras(to, view, weight);
    sums.push_back(&to);
    return bits;
  }

  void add_record(const record& view, std::uint64_t weight) {
    find_all(
        1, [&](std::size_t) { return identity{view.name, view.name_hash, view.hash, shape_of(view)}; },
        [&](std::size_t, function_sum& to, bool is_new) {
          if (is_new) to.name = memory.copy(to.name);
          add(to, view, weight, history::of_one(weight));
        });
  }

  /// Calls `found(i, sum, is_new)` for `wanted(i)`, for each `i` below `count`. A new sum borrows its name.
  void find_all(std::size_t count, function_ref<identity(std::size_t)> wanted,
                function_ref<void(std::size_t, function_sum&, bool)> found) {
    const bool looks_up = !sums.empty();
    if (looks_up) index_the_rest(count);
    for (std::size_t first = 0; first < count; first += batch) {
      const std::size_t size = std::min(batch, count - first);
      for (std::size_t i = 0; i < size; ++i) look_ahead(i, wanted(first + i));
      for (std::size_t i = 0; i < size; ++i) {
        const auto& [each, key] = ahead_[i];
        const std::uint32_t old = looks_up ? find(each, key) : no_index;
        if (old == no_index) {
          sums.push_back(&memory.make(each.name, each.name_hash, each.hash, each.shape));
          if (looks_up) index_.insert(key, static_cast<std::uint32_t>(indexed_++));
        }
        found(first + i, old == no_index ? *sums.back() : *sums[old], old == no_index);
      }
    }
  }

  /// Adds a copy of each of the other's sums to its like.
  void add_table(const record_table& other) {
    find_all(
        other.sums.size(), [&](std::size_t i) { return identity_of(in_turn(other.sums, i)); },
        [&](std::size_t i, function_sum& to, bool is_new) {
          if (is_new) to.name = memory.copy(to.name);
          add(to, other.sums[i]->view(), 1, other.sums[i]->added);
        });
    values_overflowed = values_overflowed || other.values_overflowed;
  }

  /// Takes the other's sums as they are.
  void splice(record_table&& other) {
    if (sums.empty()) {
      sums = std::move(other.sums);
    } else {
      sums.insert(sums.end(), other.sums.begin(), other.sums.end());
    }
    memory.absorb(std::move(other.memory));
    values_overflowed = values_overflowed || other.values_overflowed;
    other = {};
  }

  /// Frees what only adding needs. It must precede a change to the names or the order of the sums.
  void close() noexcept {
    index_ = {};
    indexed_ = 0;
  }

  /// Gives the call targets and vtables of all sites the hashes that `renamed` has for them.
  void rename_values(const table<std::uint64_t, std::uint64_t>& renamed) {
    for (function_sum* const sum : sums) {
      for (const value_kind kind : {value_kind::call_target, value_kind::vtable}) {
        for (value_site& site : sum->sites(static_cast<std::size_t>(kind))) rename_values(site, renamed);
      }
    }
  }

 private:
  // The index of millions of functions is far larger than the caches, so several slots are fetched at once.
  static constexpr std::size_t batch = 16;

  struct lookup {
    identity wanted;
    std::uint64_t key = 0;
  };

  static identity identity_of(function_sum& sum) noexcept {
    return {sum.name, sum.name_hash, sum.hash, sum.shape()};
  }

  void look_ahead(std::size_t i, const identity& each) noexcept {
    const record_shape& shape = each.shape;
    std::uint64_t key = hash_words(index_.seed(), each.name_hash, each.hash);
    key = hash_words(key, std::uint64_t{shape.counters} << 32 | shape.bitmap_bytes,
                     std::uint64_t{shape.sites[0]} << 32 | shape.sites[1]);
    if ((shape.sites[2] | shape.uniformity_bytes) != 0)
      key = hash_words(key, shape.sites[2], shape.uniformity_bytes);
    index_.expect(key);
    ahead_[i] = {each, key};
  }

  std::uint32_t find(const identity& wanted, std::uint64_t key) const {
    return index_.find(key, [&](std::uint32_t i) {
      function_sum& old = *sums[i];
      return old.name_hash == wanted.name_hash && old.hash == wanted.hash && old.shape() == wanted.shape &&
             old.name == wanted.name;
    });
  }

  void index_the_rest(std::size_t coming) {
    index_.reserve(std::max(sums.size(), coming));
    while (indexed_ < sums.size()) {
      const std::size_t size = std::min(batch, sums.size() - indexed_);
      for (std::size_t i = 0; i < size; ++i) look_ahead(i, identity_of(in_turn(sums, indexed_ + i)));
      for (std::size_t i = 0; i < size; ++i, ++indexed_) {
        if (find(ahead_[i].wanted, ahead_[i].key) == no_index)
          index_.insert(ahead_[i].key, static_cast<std::uint32_t>(indexed_));
      }
    }
  }

  void rename_values(value_site& site, const table<std::uint64_t, std::uint64_t>& renamed) {
    const auto is_renamed = [&](const value_count& each) { return renamed.find(each.value) != nullptr; };
    if (std::none_of(site.begin(), site.end(), is_renamed)) return;
    table<std::uint64_t, std::vector<value_count>> by_old_value;
    table<std::uint64_t, bool> new_values;
    for (value_count& each : editable(site)) {
      const std::uint64_t old = each.value;
      if (is_renamed(each)) each.value = *renamed.find(old);
      by_old_value[old].push_back(each);
      new_values.insert(each.value);
    }
    forget_order(site);
    if (new_values.size() == by_old_value.size()) return;
    site = {};
    for (const auto& each : by_old_value) add_site(site, each.value, 1);
  }

  hash_index index_;
  std::size_t indexed_ = 0;
  lookup ahead_[batch];
};

}  // namespace profcore::inline v1::instr::detail
