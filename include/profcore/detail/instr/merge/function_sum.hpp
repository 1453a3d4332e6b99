#pragma once

// The sum of one function's counts, in one piece of memory that never moves. So threads can hand sums to each other
// without copying them, and a `record` of one is only a view.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/arena.hpp"
#include "profcore/instr/record.hpp"

namespace profcore::inline v1::instr::detail {

/// The sizes in which two records must agree to be summed element by element.
struct record_shape {
  std::uint32_t counters = 0, bitmap_bytes = 0, uniformity_bytes = 0;
  std::uint32_t sites[value_kind_count] = {};
  std::uint32_t is_pseudo = 0;

  std::size_t all_sites() const noexcept { return std::size_t{sites[0]} + sites[1] + sites[2]; }
  bool has_extras() const noexcept {
    return (bitmap_bytes | uniformity_bytes | sites[0] | sites[1] | sites[2]) != 0;
  }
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
    records = static_cast<std::uint8_t>(std::min(records + other.records, 2));
    weighted = weighted || other.weighted;
  }
};

/// The counters follow it. If it has extras, then so do its shape, its sites, its bitmap and its uniformity bits.
struct alignas(8) function_sum {
  static constexpr std::size_t shape_size = sizeof(record_shape) + padding(sizeof(record_shape));

  std::string_view name;
  std::uint64_t name_hash = 0, hash = 0;
  std::uint32_t counter_count = 0;
  history added = {};
  bool is_pseudo = false, has_extras = false;

  static std::size_t size_for(const record_shape& shape) noexcept {
    const std::size_t plain = sizeof(function_sum) + 8 * std::size_t{shape.counters};
    if (!shape.has_extras()) return plain;
    return plain + shape_size + shape.all_sites() * sizeof(value_site) + shape.bitmap_bytes +
           shape.uniformity_bytes;
  }

  std::span<std::uint64_t> counters() noexcept {
    return {reinterpret_cast<std::uint64_t*>(this + 1), counter_count};
  }
  std::byte* extras() noexcept { return reinterpret_cast<std::byte*>(counters().data() + counter_count); }
  record_shape shape() noexcept {
    return has_extras ? *reinterpret_cast<const record_shape*>(extras())
                      : record_shape{.counters = counter_count, .is_pseudo = is_pseudo};
  }
  /// Of all kinds, in their order.
  std::span<value_site> sites() noexcept {
    if (!has_extras) return {};
    return {reinterpret_cast<value_site*>(extras() + shape_size), shape().all_sites()};
  }
  std::span<value_site> sites(std::size_t kind) noexcept {
    const record_shape sizes = shape();
    return sites().subspan((kind > 0 ? sizes.sites[0] : 0) + (kind > 1 ? sizes.sites[1] : 0), sizes.sites[kind]);
  }
  std::span<std::uint8_t> bitmap() noexcept {
    return {reinterpret_cast<std::uint8_t*>(sites().data() + sites().size()), shape().bitmap_bytes};
  }
  std::span<std::uint8_t> uniformity() noexcept {
    return {bitmap().data() + bitmap().size(), shape().uniformity_bytes};
  }

  PROFCORE_DETAIL_ALWAYS_INLINE record view() noexcept {
    if (has_extras) return full_view();
    return {name, hash, counters(), {}, {}, {}, name_hash};
  }

  void add_counters(const std::uint64_t* more, std::uint64_t weight) noexcept {
    for (std::uint64_t& sum : counters()) {
      const std::uint64_t count = *more++;
      if (is_pseudo) {
        sum = std::max(sum, count);
      } else {
        add_weighted(sum, count, weight);
      }
    }
  }
  void add_bitmap(const std::uint8_t* more) noexcept {
    for (std::uint8_t& byte : bitmap()) byte |= *more++;
  }
  void add_uniformity(const std::uint8_t* more) noexcept {
    for (std::uint8_t& byte : uniformity()) byte &= *more++;
  }

 private:
  PROFCORE_DETAIL_NOINLINE record full_view() noexcept {
    return {name, hash, counters(), bitmap(), uniformity(), {sites(0), sites(1), sites(2)}, name_hash};
  }
};

/// The memory of sums. What it hands out stays where it is, also when the arena is moved or absorbed.
class sum_arena : public arena {
 public:
  /// An empty sum, except that its counters are unset. It borrows `name`.
  function_sum& make_unset(std::string_view name, std::uint64_t name_hash, std::uint64_t hash,
                           const record_shape& shape) {
    function_sum& made = *::new (take(function_sum::size_for(shape))) function_sum{
        name, name_hash, hash, shape.counters, {}, shape.is_pseudo != 0, shape.has_extras()};
    if (made.has_extras) clear_extras(made, shape);
    return made;
  }
  function_sum& make(std::string_view name, std::uint64_t name_hash, std::uint64_t hash,
                     const record_shape& shape) {
    function_sum& made = make_unset(name, name_hash, hash, shape);
    std::fill_n(made.counters().data(), shape.counters, 0);
    return made;
  }

 private:
  PROFCORE_DETAIL_NOINLINE static void clear_extras(function_sum& made, const record_shape& shape) noexcept {
    ::new (made.extras()) record_shape(shape);
    std::uninitialized_default_construct_n(made.sites().data(), shape.all_sites());
    std::fill_n(made.bitmap().data(), shape.bitmap_bytes, 0);
    std::fill_n(made.uniformity().data(), shape.uniformity_bytes, 0xff);
  }
};

/// The values of a site that a `sum_builder` has filled.
inline std::span<value_count> editable(value_site site) noexcept {
  return {const_cast<value_count*>(site.data()), site.size()};
}

/// Adds to sums, and owns the memory that this takes.
template <class = void>
class sum_builder {
 public:
  sum_arena memory;
  bool values_overflowed = false;

  /// `view` has the shape of `to`.
  void add(function_sum& to, const record& view, std::uint64_t weight, history added) {
    to.added.add(added);
    to.add_counters(view.counters.data(), weight);
    if (to.has_extras) add_extras(to, view, weight);
  }

  PROFCORE_DETAIL_NOINLINE void add_extras(function_sum& to, const record& view, std::uint64_t weight) {
    to.add_bitmap(view.bitmap.data());
    to.add_uniformity(view.uniformity.data());
    value_site* site = to.sites().data();
    for (const std::span<const value_site> sites : view.sites_by_kind) {
      for (const value_site seen : sites) add_site(*site++, seen, weight);
    }
  }

  /// Unknown targets all have the value 0, and stay apart. The largest of one input joins the largest of the next,
  /// and so on: unlike joining by position, that gives the same sums in any grouping.
  void add_site(value_site& site, value_site seen, std::uint64_t weight) {
    if (seen.empty()) return;
    fresh_.assign(seen.begin(), seen.end());
    for (value_count& each : fresh_) each.count = sum_of(0, each.count, weight);
    if (site.empty()) return append_fresh(site);

    const std::span<value_count> held = editable(site);
    std::uint64_t& sorted = head_of(site).sorted;
    if (sorted == 0) {
      std::sort(held.begin(), held.end(), precedes);
      sorted = held.size();
    }
    std::sort(fresh_.begin(), fresh_.end(), precedes);
    std::span<value_count> older = held.first(to_size(sorted)), newer = held.subspan(older.size());
    std::size_t unmatched = 0;
    for (const value_count& each : fresh_) {
      if (!add_to_first(older, each) && !add_to_first(newer, each)) fresh_[unmatched++] = each;
    }
    fresh_.resize(unmatched);
    if (fresh_.empty()) return;

    // New values wait in a short second run, or adding one at a time would take quadratic time.
    const std::size_t first_run = to_size(sorted);
    append_fresh(site);
    value_count* const all = editable(site).data();
    std::inplace_merge(all + first_run, all + held.size(), all + site.size(), precedes);
    if (const std::uint64_t waiting = site.size() - first_run; waiting * waiting <= first_run) return;
    std::inplace_merge(all, all + first_run, all + site.size(), precedes);
    head_of(site).sorted = site.size();
  }

  /// For a caller who has changed the values of a site.
  static void forget_order(value_site site) noexcept { head_of(site).sorted = 0; }

 private:
  /// It stands before a site's values.
  struct site_head {
    std::uint64_t room;
    std::uint64_t sorted;  // The length of the first of two sorted runs. With 0, the values are as they were given.
  };

  static site_head& head_of(value_site site) noexcept {
    return reinterpret_cast<site_head*>(editable(site).data())[-1];
  }

  static constexpr auto precedes = [](const value_count& a, const value_count& b) {
    return a.value != b.value ? a.value < b.value : a.count > b.count;
  };

  std::uint64_t sum_of(std::uint64_t sum, std::uint64_t count, std::uint64_t weight) noexcept {
    if (add_weighted(sum, count, weight)) values_overflowed = true;
    return sum;
  }

  /// Adds to the first entry of that value, if there is one, and moves `run` past it.
  bool add_to_first(std::span<value_count>& run, const value_count& more) noexcept {
    run = {std::partition_point(run.begin(), run.end(),
                                [&](const value_count& each) { return each.value < more.value; }),
           run.end()};
    if (run.empty() || run[0].value != more.value) return false;
    run[0].count = sum_of(run[0].count, more.count, 1);
    run = run.subspan(1);
    return true;
  }

  void append_fresh(value_site& site) {
    const std::size_t size = site.size() + fresh_.size();
    if (site.empty() || size > head_of(site).room) {
      const std::size_t room = std::max(size, 2 * site.size());
      auto* const head = ::new (memory.take(sizeof(site_head) + room * sizeof(value_count)))
          site_head{room, site.empty() ? 0 : head_of(site).sorted};
      auto* const values = reinterpret_cast<value_count*>(head + 1);
      site = {values, std::uninitialized_copy(site.begin(), site.end(), values)};
    }
    std::uninitialized_copy(fresh_.begin(), fresh_.end(), editable(site).data() + site.size());
    site = {site.data(), size};
  }

  std::vector<value_count> fresh_;
};

}  // namespace profcore::inline v1::instr::detail
