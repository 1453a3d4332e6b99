#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/sample/parts.hpp"

namespace profcore::inline v1::sample::detail {

/// The distinct names of a profile in order, and the place of each.
template <class = void>
class name_table {
 public:
  /// The names must outlive it.
  name_table(std::span<const std::vector<const function_name*>> uses, executor_ref threads) {
    std::vector<name_key> copies;
    for (const std::vector<const function_name*>& list : uses) {
      std::vector<std::uint32_t>& numbers = uses_.emplace_back(list.size());
      for (std::size_t i = 0; i < list.size(); ++i) {
        if (i + 16 < list.size()) prefetch(list[i + 16]);
        if (i + 8 < list.size()) indices_.expect(identity_of(*list[i + 8]));
        const auto [copy, is_new] = indices_.insert(identity_of(*list[i]));
        if (is_new) {
          copy = static_cast<std::uint32_t>(copies.size());
          copies.push_back(name_key::of(*list[i]));
        }
        numbers[i] = copy;
      }
    }
    std::vector<std::uint32_t> originals(copies.size());
    table<name_key, std::uint32_t> distinct;
    distinct.reserve(copies.size());
    std::vector<numbered_name> order;
    for (std::size_t i = 0; i < copies.size(); ++i) {
      if (i + 16 < copies.size()) prefetch(copies[i + 16].text.data());
      if (i + 8 < copies.size()) distinct.expect(copies[i + 8]);
      const auto [number, is_new] = distinct.insert(copies[i]);
      if (is_new) {
        number = static_cast<std::uint32_t>(order.size());
        order.push_back({copies[i], number});
      }
      originals[i] = number;
    }
    sort_by_text(order, threads);
    std::vector<std::uint32_t> places(order.size());
    for (const numbered_name& each : order) {
      places[each.number] = static_cast<std::uint32_t>(names_.size());
      names_.push_back(each);
    }
    for (std::uint32_t& original : originals) original = places[original];
    for (auto& copy : indices_) copy.value = originals[copy.value];
    for (std::vector<std::uint32_t>& numbers : uses_) {
      for (std::uint32_t& number : numbers) number = originals[number];
    }
  }

  std::span<const name_key> all() const noexcept { return names_; }
  std::uint32_t index_of(const function_name& name) const { return *indices_.find(identity_of(name)); }
  /// The index of each name in one list of uses, which spares looking it up.
  std::span<const std::uint32_t> indices_in(std::size_t list) const noexcept { return uses_[list]; }

 private:
  struct numbered_name : name_key {
    std::uint32_t number = 0;

    bool operator<(const numbered_name& other) const noexcept {
      return std::tie(text, md5) < std::tie(other.text, other.md5);
    }
  };

  /// Copies of a name share their text, so its address finds it without reading it.
  static word_pair identity_of(const function_name& name) noexcept {
    return {reinterpret_cast<std::uintptr_t>(name.text().data()), name.is_hashed() ? name.hash() : 0};
  }

  std::vector<name_key> names_;
  table<word_pair, std::uint32_t> indices_;
  std::vector<std::vector<std::uint32_t>> uses_;
};

}  // namespace profcore::inline v1::sample::detail
