#pragma once

#include <concepts>
#include <cstdint>

#include "profcore/detail/base/table.hpp"

namespace profcore::inline v1::detail {

/// A number, or a struct that hashes itself together with the path before it.
template <class Step>
concept path_step = std::equality_comparable<Step> &&
                    (std::unsigned_integral<Step> || requires(const Step& step, std::uint64_t seed) {
                      { step.hash(seed, no_index) } -> std::same_as<std::uint64_t>;
                    });

struct no_value {};

/// Numbers paths, such as call stacks, from 0 in the order in which they are added, and keeps a `Value` for each.
/// A path is its parent and one more step, so a parent has the smaller number. A first step's parent is `no_index`.
template <path_step Step, class Value = no_value>
class path_tree {
 public:
  struct insertion {
    std::uint32_t path;
    bool is_new;
  };

  /// The path, which is added with `Value{}` if need be.
  insertion insert(std::uint32_t parent, const Step& step) {
    if (const std::uint32_t known = find(parent, step); known != no_index) return {known, false};
    links_.insert({parent, step});
    return {size() - 1, true};
  }
  std::uint32_t extend(std::uint32_t parent, const Step& step) { return insert(parent, step).path; }

  /// The path, or `no_index`.
  std::uint32_t find(std::uint32_t parent, const Step& step) const { return links_.index_of({parent, step}); }

  /// These say that the path will soon be looked up, as those of `table` do.
  PROFCORE_DETAIL_ALWAYS_INLINE void expect(std::uint32_t parent, const Step& step) const noexcept {
    links_.expect({parent, step});
  }
  PROFCORE_DETAIL_ALWAYS_INLINE void expect_entry(std::uint32_t parent, const Step& step) const noexcept {
    links_.expect_entry({parent, step});
  }

  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(links_.size()); }
  std::uint32_t parent(std::uint32_t path) const noexcept { return links_.begin()[path].key.parent; }
  const Step& last(std::uint32_t path) const noexcept { return links_.begin()[path].key.last; }
  Value& operator[](std::uint32_t path) noexcept { return links_.begin()[path].value; }
  const Value& operator[](std::uint32_t path) const noexcept { return links_.begin()[path].value; }

 private:
  struct link {
    std::uint32_t parent;
    Step last;

    std::uint64_t hash(std::uint64_t seed) const noexcept {
      if constexpr (std::integral<Step>) {
        return hash_words(seed, parent, last);
      } else {
        return last.hash(seed, parent);
      }
    }
    friend bool operator==(const link&, const link&) = default;
  };

  table<link, Value> links_;
};

}  // namespace profcore::inline v1::detail
